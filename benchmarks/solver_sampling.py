"""Hidden boards for solver_tune.py: a layout drawn at random from those that fit a position."""

from typing import Any

import numpy as np

from arcade_envs._util.jit import jit
from arcade_envs.minesweeper.solver.diagram import WAYS
from arcade_envs.minesweeper.solver.ledger import INTERIOR, Ledger
from arcade_envs.minesweeper.solver.position import Position
from arcade_envs.minesweeper.solver.totals import own_counts


@jit
def draw_board(position: Position, ledger: Ledger, order: np.ndarray, rng: np.random.Generator) -> np.ndarray:
    """Walk a finished count backwards. The interior's mines go to its first cells in `order`."""
    forward, board, mines_left = ledger.forward, position.mine.copy(), position.tally.mines
    regions = ledger.regions[: ledger.tally.regions]
    table, width = ledger.tally.counts, 1
    for region in regions:
        span = own_counts(ledger, region)[1]
        if span > 1:
            table, width = table + width, width + span - 1
    extra = _pick(forward[table : table + width] + ledger.backward[table : table + width], rng)

    for region in regions[::-1]:
        own, span = own_counts(ledger, region)
        own_extra = 0
        if span > 1:
            width -= span - 1
            logs = np.full(span, -np.inf)
            for i in range(max(0, extra - width + 1), min(extra + 1, span)):
                logs[i] = np.log(forward[own + i]) + forward[region.table + extra - i]
            own_extra = _pick(logs, rng)
        mines = ledger.states[region.last_state].fewest + own_extra
        _fill_region(ledger, region, mines, board, rng)
        extra, mines_left = extra - own_extra, mines_left - mines

    for cell in order:
        if mines_left > 0 and position.unknown[cell] and ledger.group_of[cell] == INTERIOR:
            board[cell] = 1
            mines_left -= 1
    return board


@jit
def _fill_region(
    ledger: Ledger, region: Any, mines: int, board: np.ndarray, rng: np.random.Generator
) -> None:
    state = region.last_state
    for group in ledger.groups[region.first_group : region.end_group][::-1]:
        steps = ledger.steps[group.first_step : group.end_step]
        logs = np.full(len(steps), -np.inf)
        for i, step in enumerate(steps):
            source, before = ledger.states[step.source], mines - step.mines
            if step.target == state and source.fewest <= before <= source.most:
                logs[i] = np.log(WAYS[group.size, step.mines] * ledger.forward[source.base + before])
        step = steps[_pick(logs, rng)]
        state, mines, to_place = step.source, mines - step.mines, step.mines
        for i in range(group.size):
            if rng.random() * (group.size - i) < to_place:
                board[ledger.members[group.first + i]] = 1
                to_place -= 1


@jit
def _pick(logs: np.ndarray, rng: np.random.Generator) -> int:
    totals = np.exp(logs - logs.max()).cumsum()
    return int((totals <= rng.random() * totals[-1]).sum())
