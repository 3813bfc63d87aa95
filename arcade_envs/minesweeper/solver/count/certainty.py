"""Moves that carry no risk: the one-number rules first, and the full count only when they find nothing."""

import threading

import numpy as np

from arcade_envs.minesweeper.solver.compiling import fragment, routine
from arcade_envs.minesweeper.solver.count.counting import chance_of, count_afresh
from arcade_envs.minesweeper.solver.count.ledger import COUNTED, INTERIOR, Ledger
from arcade_envs.minesweeper.solver.count.position import (
    NO_CELL,
    Position,
    apply_rules,
    cell_at,
    load,
    new_position,
    settle_mine,
    settle_safe,
)

LARGE = 48
"""Boards with fewer rows are quicker to look at whole."""

_REACH = 4  # from a safe cell to its clue, to that clue's mine, to its clue, to that clue's hidden cells
_HEIGHT = 20

_kept = threading.local()


@routine
def deduce(position: Position, ledger: Ledger) -> int:
    """Move certain cells out of `unknown`, and return how many were safe. None may be waiting in `safe`.

    It may leave some for later, but it returns 0 only if no cell is safe or the position cannot be counted.
    """
    safe = apply_rules(position)
    if safe > 0:
        return safe
    if count_afresh(position, ledger) == COUNTED:
        for cell in ledger.members[: ledger.tally.members]:
            _settle(position, cell, chance_of(ledger, cell))
        interior = ledger.groups[INTERIOR]
        if interior.size > 0 and not 0 < interior.chance < 1:
            for cell in range(len(position.unknown)):
                if position.unknown[cell] and ledger.group_of[cell] == INTERIOR:
                    _settle(position, cell, interior.chance)
    for cell in range(len(position.safe)):
        safe += position.safe[cell]
    return safe


@fragment
def _settle(position: Position, cell: int, chance: float) -> None:
    if chance == 1:
        settle_mine(position, cell)
    elif chance == 0:
        settle_safe(position, cell)


@routine
def find_safe_cells(
    position: Position, ledger: Ledger, grids: np.ndarray, totals: np.ndarray, cells: np.ndarray
) -> None:
    """Replace each NO_CELL in `cells` with the first safe cell that `deduce` finds in its grid, if any."""
    for index in range(len(grids)):
        if cells[index] == NO_CELL:
            load(position, grids[index], totals[index])
            if deduce(position, ledger) > 0:
                for cell in range(len(position.safe)):
                    if position.safe[cell]:
                        cells[index] = cell
                        break


@routine
def open_safe_cells(position: Position, ledger: Ledger, numbers: np.ndarray, max_work: int) -> int:
    """Play on a board whose cells show `numbers` until it is won or needs a guess. Returns the work done."""
    work, safe = 0, 1
    while safe > 0 and work < max_work:
        for cell in range(len(numbers)):
            position.need[cell] += position.safe[cell] * numbers[cell]
            position.opened[cell] |= position.safe[cell]
            position.safe[cell] = 0
        ledger.tally.work = 0
        safe = deduce(position, ledger)
        work += len(numbers) // 16 + 16 + ledger.tally.work
    return work


class Bands:
    """The one-number rules on a stack of large grids, at the cost of the rows that changed.

    A game takes moves in proportion to its cells, so a look at the whole board per move would cost their
    square. The grids as last seen, and the first safe cell of each row, change no answer.
    """

    def __init__(self, number: int, rows: int, cols: int) -> None:
        self.band = new_position(_HEIGHT, cols)
        self.seen = np.full((number, rows, cols), -1, np.int8)
        self.firsts = np.zeros((number, rows), np.int64)

    def safe_cells(self, grids: np.ndarray) -> np.ndarray:
        """For each grid, the first cell that `apply_rules` makes safe, or NO_CELL."""
        cells = np.empty(len(grids), np.int64)
        _find_in_bands(self.band, grids, self.seen, self.firsts, cells)
        return cells


def this_threads_bands(number: int, rows: int, cols: int) -> Bands:
    bands = getattr(_kept, "bands", None)
    if bands is None or len(bands.seen) < number or bands.seen.shape[1:] != (rows, cols):
        bands = _kept.bands = Bands(number, rows, cols)
    return bands


@routine
def _find_in_bands(
    band: Position, grids: np.ndarray, seen: np.ndarray, firsts: np.ndarray, cells: np.ndarray
) -> None:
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


@fragment
def _update(seen: np.ndarray, codes: np.ndarray) -> bool:
    change = np.int8(0)
    for col in range(len(codes)):
        change = np.int8(change | seen[col] ^ codes[col])
    for col in range(len(codes) if change else 0):
        seen[col] = codes[col]
    return change != 0


@fragment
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
