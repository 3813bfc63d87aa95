"""The first cell that the one-number rules prove safe on a large board, at the cost of the rows that changed.

A game takes moves in proportion to its cells, so a look at the whole board per move would cost their square.
What is remembered of the last grid only saves work: the answer depends on the grid alone.
"""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.position import (
    NO_CELL,
    Position,
    apply_rules,
    cell_at,
    load,
    new_position,
)

LARGE = 48
"""Boards with fewer rows are quicker to look at whole."""

_REACH = 4  # from a safe cell to its clue, to that clue's mine, to its clue, to that clue's hidden cells
_HEIGHT = 20


class Bands:
    """For a stack of grids, the grids as last seen and the first safe cell of each row."""

    def __init__(self, number: int, rows: int, cols: int) -> None:
        self.band = new_position(_HEIGHT, cols)
        self.seen = np.full((number, rows, cols), -1, np.int8)
        self.firsts = np.zeros((number, rows), np.int64)

    def safe_cells(self, grids: np.ndarray) -> np.ndarray:
        """For each grid, the first cell that `apply_rules` makes safe, or NO_CELL."""
        cells = np.empty(len(grids), np.int64)
        _find(self.band, grids, self.seen, self.firsts, cells)
        return cells


@kernel
def _find(band: Position, grids: np.ndarray, seen: np.ndarray, firsts: np.ndarray, cells: np.ndarray) -> None:
    rows = grids.shape[1]
    for index in range(len(grids)):
        fresh = 0  # the rows above this one are up to date
        for row in range(rows):
            if _update(seen[index, row], grids[index, row]) and fresh < min(row + _REACH + 1, rows):
                fresh = _look(band, grids[index], max(fresh, row - _REACH), firsts[index])
        row = 0
        while row < rows - 1 and firsts[index, row] == NO_CELL:
            row += 1
        cells[index] = firsts[index, row]


@inline
def _update(seen: np.ndarray, codes: np.ndarray) -> bool:
    change = np.int8(0)
    for col in range(len(codes)):
        change = np.int8(change | seen[col] ^ codes[col])
    for col in range(len(codes) if change else 0):
        seen[col] = codes[col]
    return change != 0


@inline
def _look(band: Position, grid: np.ndarray, start: int, firsts: np.ndarray) -> int:
    """Renew `firsts` from the row `start` for as far as one band can tell, and return where that ends."""
    rows, cols = grid.shape
    top = min(max(start - _REACH, 0), rows - _HEIGHT)
    load(band, grid[top : top + _HEIGHT], len(band.unknown))  # the rules do not use the mine total
    apply_rules(band)
    end = rows if top + _HEIGHT == rows else top + _HEIGHT - _REACH
    for row in range(start, end):
        safe, first = band.safe[cell_at(row - top, 0, band.stride) :], np.int16(cols)
        for col in range(cols):
            first = min(first, np.int16(col if safe[col] else cols))
        firsts[row] = cell_at(row, int(first), band.stride) if first < cols else NO_CELL
    return end
