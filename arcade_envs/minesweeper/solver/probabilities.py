"""Exact mine probabilities, and the reasons why a position may have none."""

import numpy as np
from numpy.typing import ArrayLike

from arcade_envs.minesweeper.grids import checked_grids, checked_totals
from arcade_envs.minesweeper.solver.compiling import kernel
from arcade_envs.minesweeper.solver.counting import chance_of, count_afresh
from arcade_envs.minesweeper.solver.ledger import CONTRADICTION, COUNTED, TOO_TANGLED, Ledger
from arcade_envs.minesweeper.solver.position import Position, cell_at, exhaust_rules, load
from arcade_envs.minesweeper.solver.workspace import workspace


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
    chances = np.empty(stack.shape)
    index, outcome = _fill(position, ledger, stack, totals, skip_tangles, chances)
    if outcome == COUNTED:
        return chances.reshape(grids.shape)

    subject = f"grid {index}" if grids.ndim == 3 else "the position"
    if outcome == TOO_TANGLED:
        raise TooTangledError(f"{subject} is too tangled to count exactly within the solver's work limit")
    raise ValueError(f"{subject} is impossible: {_reason(position, ledger, outcome, int(totals[index]))}")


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


@kernel
def _fill(
    position: Position,
    ledger: Ledger,
    grids: np.ndarray,
    totals: np.ndarray,
    skip_tangles: bool,
    chances: np.ndarray,
) -> tuple[int, int]:
    """Returns the index of the first grid that could not be counted, and why."""
    for index in range(len(grids)):
        load(position, grids[index], totals[index])
        exhaust_rules(position)
        outcome = count_afresh(position, ledger)
        if outcome == TOO_TANGLED and skip_tangles:
            continue
        if outcome != COUNTED:
            return index, outcome
        for row in range(grids.shape[1]):
            for col in range(grids.shape[2]):
                cell = cell_at(row, col, position.stride)
                chances[index, row, col] = position.mine[cell] + position.unknown[cell] * chance_of(
                    ledger, cell
                )
    return 0, COUNTED
