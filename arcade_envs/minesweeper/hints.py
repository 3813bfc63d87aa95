"""The solver's advice for a person, found on a thread so that the window answers while Numba compiles."""

import threading
from typing import NamedTuple

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.minesweeper.codes import FLAG, HIDDEN, QUESTION


class Hint(NamedTuple):
    probabilities: np.ndarray | None
    """`None` where the position is too tangled to count."""
    best: tuple[int, int]


class Adviser:
    def __init__(self, mines: int, first_click: str) -> None:
        self._mines, self._first_click = mines, first_click
        self._latest: tuple[np.ndarray, Hint] | None = None
        self._thread: threading.Thread | None = None

    def hint(self, grid: np.ndarray) -> Hint | None:
        """The hint for this grid, or `None` while it is being worked out: ask again."""
        position = np.where((grid == FLAG) | (grid == QUESTION), HIDDEN, grid)
        idle = self._thread is None or not self._thread.is_alive()
        if (latest := self._latest) is not None and np.array_equal(latest[0], position):
            return latest[1]
        if idle:
            self._thread = threading.Thread(target=self._solve, args=(position,), daemon=True)
            self._thread.start()
        return None

    def _solve(self, position: np.ndarray) -> None:
        try:
            probabilities = minesweeper.mine_probabilities(position, self._mines)
        except minesweeper.TooTangledError:
            probabilities = None
        best = minesweeper.best_move(position, self._mines, first_click=self._first_click)
        self._latest = position, Hint(probabilities, best)
