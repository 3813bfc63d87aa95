"""The solver's advice for a person, found on a thread so that the window answers while Numba compiles."""

import threading
from concurrent.futures import Future, wait
from typing import NamedTuple

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.minesweeper.codes import FLAG, HIDDEN, QUESTION

_PATIENCE = 0.05  # seconds; most hints come sooner, so the heat map does not flicker between moves


class Hint(NamedTuple):
    probabilities: np.ndarray | None
    """`None` where the position is too tangled to count."""
    best: tuple[int, int]


class Adviser:
    def __init__(self, mines: int, first_click: str) -> None:
        self._mines, self._first_click = mines, first_click
        self._position = np.empty(0)
        self._answer: Future[Hint] | None = None

    def hint(self, grid: np.ndarray) -> Hint | None:
        """The hint for this grid, or `None` while it is being worked out: ask again."""
        if self._answer is not None and not self._answer.done():
            return None
        position = np.where((grid == FLAG) | (grid == QUESTION), HIDDEN, grid)
        if self._answer is None or not np.array_equal(position, self._position):
            self._position, self._answer = position, Future()
            # A daemon rather than an executor, which would hold up Quit until the compiler is done.
            threading.Thread(target=self._work, args=(self._answer,), daemon=True).start()
            wait([self._answer], _PATIENCE)
        return self._answer.result() if self._answer.done() else None

    def _work(self, answer: Future[Hint]) -> None:
        try:
            best = minesweeper.best_move(self._position, self._mines, first_click=self._first_click)
            answer.set_result(Hint(self._probabilities(), best))
        except Exception as error:
            answer.set_exception(error)

    def _probabilities(self) -> np.ndarray | None:
        try:
            return minesweeper.mine_probabilities(self._position, self._mines)
        except minesweeper.TooTangledError:
            return None
