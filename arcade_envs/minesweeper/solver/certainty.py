"""Moves that carry no risk: the one-number rules first, and the full count only when they find nothing."""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.counting import chance_of, count_afresh
from arcade_envs.minesweeper.solver.ledger import COUNTED, INTERIOR, Ledger
from arcade_envs.minesweeper.solver.position import (
    NO_CELL,
    Position,
    apply_rules,
    load,
    settle_mine,
    settle_safe,
)


@kernel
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


@inline
def _settle(position: Position, cell: int, chance: float) -> None:
    if chance == 1:
        settle_mine(position, cell)
    elif chance == 0:
        settle_safe(position, cell)


@kernel
def find_safe_cells(
    position: Position, ledger: Ledger, grids: np.ndarray, totals: np.ndarray, cells: np.ndarray
) -> None:
    """Replace each NO_CELL in `cells` with the first safe cell that `deduce` finds in its grid, if any."""
    for index in range(len(grids)):
        if cells[index] == NO_CELL:
            load(position, grids[index], totals[index])
            if deduce(position, ledger) > 0:
                cell = NO_CELL
                while not position.safe[np.uint64(cell)]:
                    cell += 1
                cells[index] = cell


@kernel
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
