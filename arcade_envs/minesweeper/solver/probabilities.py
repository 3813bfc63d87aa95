"""Exact mine probabilities, and the reasons why a position may have none."""

import numpy as np
from numpy.typing import ArrayLike

from arcade_envs.minesweeper.grids import checked_grids, checked_totals
from arcade_envs.minesweeper.solver.compiling import routine
from arcade_envs.minesweeper.solver.count.counting import all_chances, chance_of, count
from arcade_envs.minesweeper.solver.count.ledger import CONTRADICTION, COUNTED, TOO_TANGLED, Ledger, workspace
from arcade_envs.minesweeper.solver.count.position import (
    Position,
    cell_at,
    exhaust_rules,
    list_clues,
    load,
    on_the_board,
    untangle,
)


class TooTangledError(ValueError):
    """The position cannot be counted exactly within the solver's work limit."""


def mine_probabilities(grid: ArrayLike, mines: ArrayLike) -> np.ndarray:
    """The share of all layouts that fit the grid in which each cell holds a mine, as float64.

    `grid` is one `obs_type="grid"` observation or a stack of them, and `mines` is the total on the board:
    one number, or one for each grid. Flags and question marks count as hidden. Open cells get 0 and an
    exploded mine 1. A hidden cell gets exactly 0 or 1 if, and only if, it is certain.

    Raises ValueError if no layout fits, and TooTangledError if counting would pass the work limit.
    """
    grids = checked_grids(grid)
    return _chances(grids, checked_totals(mines, grids), skip_tangles=False)


def check_possible(grids: np.ndarray, totals: np.ndarray) -> None:
    """Raise ValueError for the first of these checked grids that a count proves impossible."""
    _chances(grids, totals, skip_tangles=True)


def _chances(grids: np.ndarray, totals: np.ndarray, skip_tangles: bool) -> np.ndarray:
    stack = grids.reshape(-1, *grids.shape[-2:])
    position, ledger = workspace(*grids.shape[-2:])
    chances, index = np.empty(stack.shape), -1
    while (index := _fill(position, ledger, stack, totals, index + 1, chances)) < len(stack):
        outcome = ledger.tally["outcome"]
        # As in `count_afresh`, but from here, so that a first use does not wait for `untangle` to compile.
        if outcome == TOO_TANGLED and untangle(position):
            outcome = count(position, ledger)
        subject = f"grid {index}" if grids.ndim == 3 else "the position"
        if outcome == COUNTED:
            chances[index] = on_the_board(position, position.mine + all_chances(position, ledger))
        elif outcome != TOO_TANGLED:
            raise ValueError(f"{subject} is impossible: {_reason(position, ledger, outcome, totals[index])}")
        elif not skip_tangles:
            raise TooTangledError(f"{subject} is too tangled to count exactly within the solver's work limit")
    return chances.reshape(grids.shape)


def _reason(position: Position, ledger: Ledger, outcome: int, mines: int) -> str:
    if outcome == CONTRADICTION:
        row, col = divmod(int(ledger.tally["culprit"]), position.stride)
        return f"no layout of mines fits the numbers around row {row - 1}, column {col - 1}"
    known = mines - position.tally["mines"]
    fewest, most = known + ledger.tally["fewest"], known + ledger.tally["most"]
    if mines < fewest:
        return f"it needs at least {fewest} mines, but the total is {mines}"
    if mines > most:
        return f"it has room for at most {most} mines, but the total is {mines}"
    return f"its numbers allow some totals from {fewest} to {most} mines, but not {mines}"


@routine
def _fill(
    position: Position, ledger: Ledger, grids: np.ndarray, totals: np.ndarray, start: int, chances: np.ndarray
) -> int:
    """Returns the index of the first grid from `start` on that could not be counted, or else their number."""
    for index in range(start, len(grids)):
        load(position, grids[index], totals[index])
        exhaust_rules(position)
        list_clues(position)
        if count(position, ledger) != COUNTED:
            return index
        for row in range(grids.shape[1]):
            for col in range(grids.shape[2]):
                cell = cell_at(row, col, position.stride)
                chance = position.unknown[cell] * chance_of(ledger, cell)
                chances[index, row, col] = position.mine[cell] + chance
    return len(grids)
