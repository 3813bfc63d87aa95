"""What presses and releases of the mouse do in the classic programs, which allow any number of flags."""

import numpy as np

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.formats.footage import Click
from arcade_envs.minesweeper.measures import clues_of
from arcade_envs.minesweeper.state import neighbour_table


class ClassicGame:
    def __init__(self, board: np.ndarray, *, question_marks: bool, click_chords: bool) -> None:
        self.clicks: list[Click] = []
        self.click_count = 0
        self._shape, self._neighbours = board.shape, neighbour_table(*board.shape)
        self._faces = np.where(board, EXPLODED, clues_of(board)).ravel().tolist()
        self._grid = [HIDDEN] * board.size
        self._next_mark = {HIDDEN: FLAG, FLAG: QUESTION if question_marks else HIDDEN, QUESTION: HIDDEN}
        self._click_chords = click_chords
        self._held: set[str] = set()
        self._spent = False  # the button that is still down after a chord does nothing more

    def follow(self, seconds: float, event: str, row: int, col: int) -> None:
        """`event` is a button (`l`, `r`, `m`, or `s` for Shift and left), then `c` for down or `r` for up."""
        button, pressed = event[0], event[1] == "c"
        chording = not pressed and (button == "m" or "s" in self._held or self._held >= {"l", "r"})
        marking = event == "rc" and self._held <= {"r"}
        revealing = event == "lr" and not (chording or self._spent)
        self._held = self._held | {button} if pressed else self._held - {button, "s"}
        self._spent = bool(self._held) and (chording or self._spent)
        if not (0 <= row < self._shape[0] and 0 <= col < self._shape[1]):
            return
        self.click_count += chording or marking or revealing
        cell, changes = row * self._shape[1] + col, {}
        shown, around = self._grid[cell], self._neighbours[cell].tolist()
        if marking and shown in self._next_mark:
            changes[cell] = self._grid[cell] = self._next_mark[shown]
        elif revealing and shown >= HIDDEN:
            changes = self._open([cell])
        elif (chording or (revealing and self._click_chords)) and shown < HIDDEN:
            changes = (
                self._open(around) if [self._grid[other] for other in around].count(FLAG) == shown else {}
            )
        if changes:
            self.clicks.append(Click(seconds, cell, changes))

    def _open(self, cells: list[int]) -> dict[int, int]:
        changes = {}
        while cells:
            if self._grid[cell := cells.pop()] in (HIDDEN, QUESTION):
                changes[cell] = self._grid[cell] = self._faces[cell]
                if changes[cell] == 0:
                    cells += self._neighbours[cell].tolist()
        return changes
