"""What it takes to find a position's easiest safe cell.

No clue shows a safe cell before some mines are known. So "one_clue" and "two_clues" name how many clues are
looked at together, in each step of a chain that finds mines until it reaches a safe cell.
"""

import itertools

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.minesweeper.codes import EXPLODED, HIDDEN

DIFFICULTIES = ("one_clue", "two_clues", "more_clues", "mine_total")

_MARGIN = 3  # from a clue to the farthest cell around its partner


def difficulties(grids: np.ndarray) -> np.ndarray:
    """An index into DIFFICULTIES for each of a stack of grids, which must all have a certainly safe cell."""
    levels = np.zeros(len(grids), int)
    for level, suffices in enumerate([_one_clue_suffices, _two_clues_suffice, _all_clues_suffice]):
        if (left := np.flatnonzero(levels == level)).size:
            levels[left] += ~suffices(grids[left])
    return levels


def _one_clue_suffices(grids: np.ndarray) -> np.ndarray:
    clues = _Clues(grids)
    clues.find_mines_singly()
    return clues.one_shows_a_safe_cell()


def _two_clues_suffice(grids: np.ndarray) -> np.ndarray:
    clues = _Clues(grids)
    clues.find_mines_singly()
    found = np.zeros(len(grids), bool)
    while True:
        unknown = clues.unknown.copy()
        found |= clues.compare_pairs() | clues.one_shows_a_safe_cell()
        if (unknown == clues.unknown)[:, ~found].all():
            return found


def _all_clues_suffice(grids: np.ndarray) -> np.ndarray:
    """Ask the solver, with so many more hidden cells behind a wall of mines that the total says nothing."""
    count, rows, cols = grids.shape
    wall = np.full((count, 1, cols), EXPLODED, np.int8)
    larger = np.concatenate([grids, wall, np.full_like(grids, HIDDEN)], axis=1)
    beside_wall = larger[:, rows - 1]
    beside_wall += (beside_wall < HIDDEN) * np.convolve(np.ones(cols, np.int8), np.ones(3, np.int8))[1:-1]
    risks = minesweeper.mine_probabilities(larger, cols + rows * cols)[:, :rows]
    return ((risks == 0) & (grids == HIDDEN)).any(axis=(1, 2))


class _Clues:
    """A stack of grids as (cells, grids), with a margin. A step on the board is then a shift of an array."""

    def __init__(self, grids: np.ndarray) -> None:
        codes = np.pad(grids.transpose(1, 2, 0), [(_MARGIN, _MARGIN)] * 2 + [(0, 0)], constant_values=-1)
        self.stride = codes.shape[1]
        codes = codes.reshape(-1, len(grids))
        self.is_clue, self.unknown = (codes >= 0) & (codes < HIDDEN), codes == HIDDEN
        self.need = codes  # at a clue: its mines that have not been found yet
        self.around = self._steps_within(1)

    def find_mines_singly(self) -> None:
        # Once is enough: a mine that is found lowers a clue's need and its room alike.
        self._settle(self.is_clue & (self.need == _sum_at(self.unknown, self.around)), self.around)

    def one_shows_a_safe_cell(self) -> np.ndarray:
        return self._any_unknown(self.is_clue & (self.need == 0), self.around)

    def compare_pairs(self) -> np.ndarray:
        """Find mines, and return which grids showed a safe cell.

        If a clue needs as many mines more than its partner as it has unknown cells to itself, then those
        are mines, and the cells that the partner has to itself are safe. Two clues show nothing else.
        """
        found = np.zeros(self.need.shape[1], bool)
        for step in self._steps_within(2) - {0}:
            around_partner = {step + further for further in self.around}
            own, partners_own = self.around - around_partner, around_partner - self.around
            surplus = self.need - np.roll(self.need, -step, axis=0)
            pairs = (
                self.is_clue & np.roll(self.is_clue, -step, axis=0) & (surplus == _sum_at(self.unknown, own))
            )
            found |= self._any_unknown(pairs, partners_own)
            self._settle(pairs, own)
        return found

    def _settle(self, clues: np.ndarray, steps: set[int]) -> None:
        """Take the unknown cells at these steps from the clues to be mines."""
        mines = self.unknown & (_sum_at(clues, {-step for step in steps}) > 0)
        self.unknown &= ~mines
        self.need -= _sum_at(mines, self.around)

    def _any_unknown(self, clues: np.ndarray, steps: set[int]) -> np.ndarray:
        return (clues & (_sum_at(self.unknown, steps) > 0)).any(axis=0)

    def _steps_within(self, reach: int) -> set[int]:
        return {row * self.stride + col for row, col in itertools.product(range(-reach, reach + 1), repeat=2)}


def _sum_at(marked: np.ndarray, steps: set[int]) -> np.ndarray:
    """For each cell, how many of the cells at these steps from it are marked."""
    total, ones, reach = np.zeros(marked.shape, np.int8), marked.view(np.int8), max(map(abs, steps))
    inner = total[reach:-reach]  # the rest is margin
    for step in steps:
        inner += ones[reach + step : len(ones) - reach + step]
    return total
