"""Which cells are few enough, and independent enough, for a search of the whole game tree."""

import math
from typing import Any

import numpy as np

from arcade_envs.jit import inline, jit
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
    cells, mines = np.empty(0, np.int32), position.tally.mines
    for region in ledger.regions[: ledger.tally.regions]:
        last, last_group = ledger.states[region.last_state], ledger.groups[region.end_group - 1]
        if last.fewest == last.most and ledger.forward[last.base + last.most] <= layouts:
            first, end = ledger.groups[region.first_group].first, last_group.first + last_group.size
            if end - first <= MAX_LAYOUT_CELLS and _is_sealed(
                position, ledger, region, ledger.members[first:end]
            ):
                cells, mines = ledger.members[first:end], last.most
                break
    few = position.tally.unknown <= MAX_LAYOUT_CELLS and ledger.tally.log_layouts < math.log(layouts + 0.5)
    if len(cells) == 0 and few:
        cells = _unknown_cells(position, ledger)
    if len(cells) == 0:
        return NO_CELL, 0.0, False

    size = list_layouts(position, cells, mines, tree.layouts[: 16 * layouts])
    for bit in range(len(cells)):
        tree.tally.around[bit] = bits_around(cells[bit], cells, position.stride)
    wins = search(tree, size, len(cells), work) if size > 0 else 0
    if wins == 0:
        return NO_CELL, 0.0, False
    return cells[tree.tally.move], wins / size, len(cells) == position.tally.unknown


@inline
def _is_sealed(position: Position, ledger: Ledger, region: Any, cells: np.ndarray) -> bool:
    for cell in cells:
        for other in neighbours(cell, position.stride):
            if (
                position.unknown[other]
                and not region.first_group <= ledger.group_of[other] < region.end_group
            ):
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
