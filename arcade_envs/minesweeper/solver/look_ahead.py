"""What a guess may lead to, as features for `weights.py` to score.

Each number that the cell could show is supposed in turn, and the result is counted exactly. Where that is
likely to leave the player stuck, the obvious next move is supposed too, and so on for a few moves.
"""

import math
from typing import Any

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.counting import chance_of, count
from arcade_envs.minesweeper.solver.ledger import COUNTED, Ledger
from arcade_envs.minesweeper.solver.outlook import Outlook, outlook
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, sum_at

OF_THE_CELL = ("risk", "risk_squared", "doomed", "interior", "room", "zero", "entropy")
OF_AN_OUTLOOK = ("stuck", "stuck_risk", "stuck_second_risk", "stall", "stall_second_risk", "one_safe_risk")
STAGES = ("end of a line", "after the guess", "further on")
"""A row of features is OF_THE_CELL, and then for each stage OF_AN_OUTLOOK, summed by probability."""

_END, _FIRST, _FURTHER = (len(OF_THE_CELL) + stage * len(OF_AN_OUTLOOK) for stage in range(3))
FEATURES = _FURTHER + len(OF_AN_OUTLOOK)
_RARE_NUMBERS = 0.01  # the last numbers of a cell are not supposed if they have less than this chance
_RARE_LINES = 0.03  # a line ends once the chance of reaching it and stalling there is less than this


@kernel
def describe(
    position: Position,
    ledger: Ledger,
    cells: np.ndarray,
    spares: np.ndarray,
    chances: np.ndarray,
    doomed: np.ndarray,
    log_layouts: float,
    depth: int,
    table: np.ndarray,
) -> None:
    """Fill a row of `table` with the features of each of `cells`, from lines of at most `depth` moves."""
    for index, cell in enumerate(cells):
        risk, features = chances[cell], table[index]
        for i in range(FEATURES):
            features[i] = 0.0
        log_safe = log_layouts + math.log(1 - risk)
        zero, entropy = _explore(
            position, ledger, cell, log_safe, 1.0, np.int64(_FIRST), depth, spares, features
        )
        interior = 1.0 * (sum_at(position.opened, cell, position.stride) == 0)
        room = sum_at(position.unknown, cell, position.stride) / 8
        for i, value in enumerate((risk, risk**2, doomed[cell] / (1 - risk), interior, room, zero, entropy)):
            features[i] = value


@kernel
def _explore(
    position: Position,
    ledger: Ledger,
    cell: int,
    log_safe: float,
    reach: float,
    stage: Any,
    depth: int,
    spares: np.ndarray,
    features: np.ndarray,
) -> tuple[float, float]:
    """Add up the lines that begin at `cell`. Returns its chance of a zero, and the entropy of its number.

    `log_safe` counts the layouts in which the cell is safe, and `reach` is the chance of being in them.
    """
    need = _suppose_open(position, cell)
    rest, zero, entropy = 1.0, 0.0, 0.0
    for mines in range(sum_at(position.unknown, cell, position.stride) + 1):
        position.need[cell] = mines
        if rest < _RARE_NUMBERS or count(position, ledger) != COUNTED:
            continue
        log_layouts = ledger.tally.log_layouts
        share = math.exp(log_layouts - log_safe)
        rest -= share
        zero += share * (mines == 0)
        entropy -= share * (log_layouts - log_safe)

        view = outlook(position, ledger, spares)
        weight = reach * (share + rest if rest < _RARE_NUMBERS else share)
        goes_on = depth > 1 and view.move != NO_CELL and weight * view.stall > _RARE_LINES
        _add(view, weight, features[stage if goes_on else _END :])
        if goes_on:
            safety = 1 - chance_of(ledger, view.move)
            log_next, onward = log_layouts + math.log(safety), weight * safety
            _explore(
                position, ledger, view.move, log_next, onward, np.int64(_FURTHER), depth - 1, spares, features
            )
    _take_back(position, cell, need)
    return zero, entropy


@inline
def _add(view: Outlook, weight: float, features: np.ndarray) -> None:
    stuck, one_safe = weight * (view.safe == 0), weight * (view.safe == 1)
    stall = weight * view.stall * (view.safe > 0)
    risk, second = view.risk, view.second_risk
    for i, value in enumerate((stuck, stuck * risk, stuck * second, stall, stall * second, one_safe * risk)):
        features[i] += value


@inline
def _suppose_open(position: Position, cell: int) -> int:
    position.unknown[cell], position.opened[cell] = 0, 1
    position.clues[position.tally.clues] = cell
    position.tally.clues += 1
    position.tally.unknown -= 1
    return position.need[cell]


@inline
def _take_back(position: Position, cell: int, need: int) -> None:
    position.unknown[cell], position.opened[cell], position.need[cell] = 1, 0, need
    position.tally.clues -= 1
    position.tally.unknown += 1
