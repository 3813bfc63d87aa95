"""The exact count of a position's layouts, from its three parts: groups, diagrams and totals."""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.diagram import count_backward, count_forward
from arcade_envs.minesweeper.solver.groups import find_groups
from arcade_envs.minesweeper.solver.ledger import COUNTED, INTERIOR, TOO_TANGLED, Ledger
from arcade_envs.minesweeper.solver.pairs import untangle
from arcade_envs.minesweeper.solver.position import Position, list_clues
from arcade_envs.minesweeper.solver.totals import weigh_regions


@kernel
def count(position: Position, ledger: Ledger) -> int:
    """Find the chance of every group and the number of layouts. The position's clues must be listed."""
    tally = ledger.tally
    tally.states = tally.steps = tally.counts = tally.work = 0
    outcome = find_groups(position, ledger)
    regions = ledger.regions[: tally.regions]
    for region in regions:
        if outcome == COUNTED:
            outcome = count_forward(ledger, region)
    tally.work = 8 * tally.members + 2 * tally.steps + tally.counts
    if outcome == COUNTED:
        outcome = weigh_regions(ledger, position.tally.mines)
    if outcome == COUNTED:
        for region in regions:
            count_backward(ledger, region)
    tally.outcome = outcome
    return outcome


@kernel
def count_afresh(position: Position, ledger: Ledger) -> int:
    """List the clues and count. A tangle gets a second try, if comparing its clues settles some cells."""
    list_clues(position)
    for is_last_try in (False, True):
        outcome = count(position, ledger)
        if outcome != TOO_TANGLED or is_last_try or not untangle(position):
            break
    return outcome


@inline
def chance_of(ledger: Ledger, cell: int) -> float:
    """The mine probability of an unknown cell, after a count."""
    return ledger.groups[np.uint64(ledger.group_of[np.uint64(cell)])].chance


def all_chances(position: Position, ledger: Ledger) -> np.ndarray:
    """After a count, the probability of every unknown cell, and 0 for all other cells."""
    return position.unknown * ledger.groups["chance"][ledger.group_of]


def is_interior(position: Position, ledger: Ledger) -> np.ndarray:
    return (position.unknown != 0) & (ledger.group_of == INTERIOR)
