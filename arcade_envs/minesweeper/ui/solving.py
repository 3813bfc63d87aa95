"""The solver's work for a person. It runs on threads, so that the window answers while Numba compiles."""

import threading
from collections.abc import Callable
from concurrent.futures import Future, wait
from typing import NamedTuple, TypeVar

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.game import State
from arcade_envs.minesweeper.codes import FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.game import Minesweeper

Result = TypeVar("Result")

_PATIENCE = 0.05  # seconds; most answers come sooner, so nothing flickers between moves


class Hint(NamedTuple):
    probabilities: np.ndarray | None
    """`None` where the position is too tangled to count."""
    best: tuple[int, int]


class Adviser:
    def __init__(self, first_click: str) -> None:
        self._first_click = first_click
        self._position, self._mines = np.empty(0), 0
        self._answer: Future[Hint] | None = None

    def hint(self, grid: np.ndarray, mines: int) -> Hint | None:
        """The hint for this grid, or `None` while it is being worked out: ask again."""
        if self._answer is not None and not self._answer.done():
            return None
        position = np.where((grid == FLAG) | (grid == QUESTION), HIDDEN, grid)
        if self._answer is None or mines != self._mines or not np.array_equal(position, self._position):
            self._position, self._mines = position, mines
            self._answer = in_background(self._work)
        return self._answer.result() if self._answer.done() else None

    def _work(self) -> Hint:
        best = minesweeper.best_move(self._position, self._mines, first_click=self._first_click)
        try:
            return Hint(minesweeper.mine_probabilities(self._position, self._mines), best)
        except minesweeper.TooTangledError:
            return Hint(None, best)


def compile_no_guess() -> Future[State]:
    return lay_no_guess_board(Minesweeper(1, backend="numpy", no_guess=True), 0)


def lay_no_guess_board(game: Minesweeper, first_click: int) -> Future[State]:
    """The state of a batch of one, with the mines that this click would lay. The game is left alone."""
    twin = game.select(np.zeros(1, int))

    def lay() -> State:
        twin.prepare(np.array([first_click]))
        return twin.get_state()

    return in_background(lay)


def in_background(work: Callable[[], Result]) -> Future[Result]:
    answer: Future[Result] = Future()

    def run() -> None:
        try:
            answer.set_result(work())
        except Exception as error:
            answer.set_exception(error)

    # A daemon rather than an executor, which would hold up Quit until the compiler is done.
    threading.Thread(target=run, daemon=True).start()
    wait([answer], _PATIENCE)
    return answer
