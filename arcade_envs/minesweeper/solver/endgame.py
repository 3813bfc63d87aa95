"""Which cells are few enough, and independent enough, for a search of the whole game tree."""

import math
from typing import Any

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.counting import is_interior
from arcade_envs.minesweeper.solver.game_tree import Tree, search
from arcade_envs.minesweeper.solver.layouts import MAX_LAYOUT_CELLS, list_layouts
from arcade_envs.minesweeper.solver.ledger import Ledger
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours


def endgame_move(
    position: Position, ledger: Ledger, tree: Tree, layouts: int, work: int
) -> tuple[int, float, bool]:
    """A perfect move in a counted position that needs a guess, or NO_CELL if there are too many `layouts`.

    Also returns the chance of clearing the cells that were searched, and whether they are all that remain.
    A sealed region comes first: nothing elsewhere can help with it, and it multiplies the other layouts.
    """
    first, end, mines = _sealed_region(position, ledger, layouts)
    cells, unknown = ledger.members[first:end], position.tally["unknown"]
    few = unknown <= MAX_LAYOUT_CELLS and ledger.tally["log_layouts"] < math.log(layouts + 0.5)
    if len(cells) == 0 and few:
        cells, mines = _unknown_cells(position, ledger), position.tally["mines"]
    if len(cells) == 0:
        return NO_CELL, 0.0, False

    size = list_layouts(position, cells, mines, tree.layouts[: 16 * layouts])
    wins = search(tree, size, cells, position.stride, work) if size > 0 else 0
    if wins == 0:
        return NO_CELL, 0.0, False
    return int(cells[tree.tally["move"]]), wins / size, len(cells) == unknown


@kernel
def _sealed_region(position: Position, ledger: Ledger, layouts: int) -> tuple[int, int, int]:
    """The span in `members`, and the fixed mines, of a small region that touches no other unknown cell."""
    for region in ledger.regions[: ledger.tally.regions]:
        state, last = ledger.states[region.last_state], ledger.groups[region.end_group - 1]
        first, end = ledger.groups[region.first_group].first, last.first + last.size
        cells = ledger.members[first:end]
        small = len(cells) <= MAX_LAYOUT_CELLS and ledger.forward[state.base + state.most] <= layouts
        if small and state.fewest == state.most and _is_sealed(position, ledger, region, cells):
            return first, end, state.most
    return 0, 0, 0


@inline
def _is_sealed(position: Position, ledger: Ledger, region: Any, cells: np.ndarray) -> bool:
    for cell in cells:
        for other in neighbours(cell, position.stride):
            inside = region.first_group <= ledger.group_of[other] < region.end_group
            if position.unknown[other] and not inside:
                return False
    return True


def _unknown_cells(position: Position, ledger: Ledger) -> np.ndarray:
    """In the order of the groups, which lets `list_layouts` drop bad layouts early, and then the interior."""
    interior = np.flatnonzero(is_interior(position, ledger))
    return np.concatenate([ledger.members[: ledger.tally["members"]], interior], dtype=np.int32)
