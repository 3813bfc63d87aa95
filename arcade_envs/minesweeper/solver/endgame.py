"""Which cells are few enough, and independent enough, for a search of the whole game tree."""

import math
from typing import Any

import numpy as np

from arcade_envs._util.jit import inline, jit
from arcade_envs.minesweeper.solver.game_tree import Tree, search
from arcade_envs.minesweeper.solver.layouts import MAX_LAYOUT_CELLS, bits_around, list_layouts
from arcade_envs.minesweeper.solver.ledger import INTERIOR, Ledger
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours


@jit
def endgame_move(
    position: Position, ledger: Ledger, tree: Tree, layouts: int, work: int
) -> tuple[int, float, bool]:
    """A perfect move in a counted position that needs a guess, or NO_CELL if there are too many `layouts`.

    Also returns the chance of clearing the cells that were searched, and whether they are all that remain.
    A sealed region comes first: nothing elsewhere can help with it, and it multiplies the other layouts.
    """
    cells, mines = _sealed_region(position, ledger, layouts)
    few = position.tally.unknown <= MAX_LAYOUT_CELLS and ledger.tally.log_layouts < math.log(layouts + 0.5)
    if len(cells) == 0 and few:
        cells, mines = _unknown_cells(position, ledger), position.tally.mines
    if len(cells) == 0:
        return NO_CELL, 0.0, False

    size = list_layouts(position, cells, mines, tree.layouts[: 16 * layouts])
    for bit in range(len(cells)):
        tree.tally.around[bit] = bits_around(cells[bit], cells, position.stride)
    wins = search(tree, size, len(cells), work) if size > 0 else 0
    if wins == 0:
        return NO_CELL, 0.0, False
    return cells[tree.tally.move], wins / size, len(cells) == position.tally.unknown


@jit
def _sealed_region(position: Position, ledger: Ledger, layouts: int) -> tuple[np.ndarray, int]:
    """The cells and mines of a small region with a fixed count that touches no other unknown cell."""
    for region in ledger.regions[: ledger.tally.regions]:
        state, groups = ledger.states[region.last_state], ledger.groups[region.first_group : region.end_group]
        cells = ledger.members[groups[0].first : groups[-1].first + groups[-1].size]
        small = len(cells) <= MAX_LAYOUT_CELLS and ledger.forward[state.base + state.most] <= layouts
        if small and state.fewest == state.most and _is_sealed(position, ledger, region, cells):
            return cells, state.most
    return ledger.members[:0], 0


@inline
def _is_sealed(position: Position, ledger: Ledger, region: Any, cells: np.ndarray) -> bool:
    for cell in cells:
        for other in neighbours(cell, position.stride):
            inside = region.first_group <= ledger.group_of[other] < region.end_group
            if position.unknown[other] and not inside:
                return False
    return True


@jit
def _unknown_cells(position: Position, ledger: Ledger) -> np.ndarray:
    """In the order of the groups, which lets `list_layouts` drop bad layouts early, and then the interior."""
    cells, found = np.empty(position.tally.unknown, np.int32), ledger.tally.members
    for i in range(found):
        cells[i] = ledger.members[i]
    for cell in range(len(position.unknown)):
        if position.unknown[cell] and ledger.group_of[cell] == INTERIOR:
            cells[found] = cell
            found += 1
    return cells
