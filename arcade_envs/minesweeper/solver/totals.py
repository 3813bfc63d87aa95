"""Regions depend on each other only through the mine total.

Whatever they leave goes into the interior, in a binomial number of ways. This file weighs each mine count
of each region by the layouts of everything else. It works in logarithms, since a 100 x 100 board can have
10**3000 layouts.
"""

import math
from typing import Any

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline
from arcade_envs.minesweeper.solver.diagram import share
from arcade_envs.minesweeper.solver.ledger import (
    COUNTED,
    INTERIOR,
    MAX_COUNTS,
    MAX_WORK,
    TOO_TANGLED,
    WRONG_TOTAL,
    Ledger,
)

_LEAST_WEIGHT = 1e-300  # what is possible must not round to impossible


@inline
def weigh_regions(ledger: Ledger, mines: int) -> int:
    """Fill in the weights of each region's last state, the interior's chance, and the number of layouts.

    Each region whose count can vary gets a table, indexed by the mines above the minimum in the regions
    before it. `forward` holds the layouts of those regions, and `backward` those of all that remains.
    """
    tally, forward, backward = ledger.tally, ledger.forward, ledger.backward
    regions = ledger.regions[: tally.regions]
    table, width, log_fixed = tally.counts, 1, 0.0
    tally.fewest = 0
    if table >= MAX_COUNTS:
        return TOO_TANGLED
    forward[table] = 0.0

    for region in regions:
        own, span = own_counts(ledger, region)
        tally.fewest += ledger.states[region.last_state].fewest
        if span == 1:
            log_fixed += math.log(forward[own])
            backward[own] = 1.0
            continue
        region.table, table = table, table + width
        tally.work += width * span
        if table + width + span > MAX_COUNTS or tally.work > MAX_WORK:
            return TOO_TANGLED
        for i in range(span):
            backward[own + i] = np.log(forward[own + i])  # kept here until the weights replace it
        for total in range(width + span - 1):
            low, high = max(0, total - width + 1), min(total, span - 1)
            before = region.table + total - low
            forward[table + total] = _log_dot(backward, own + low, forward, before, -1, high - low + 1)
        width += span - 1

    tally.most = tally.fewest + width - 1 + ledger.groups[INTERIOR].size
    log_scale, log_rest = _weigh_interior(ledger, table, width, mines - tally.fewest)
    if log_rest == -np.inf:
        return WRONG_TOTAL
    tally.log_layouts = log_fixed + log_scale + log_rest
    tally.table, tally.width, tally.log_rest = table, width, log_rest  # where sampling starts

    for region in regions[::-1]:
        own, span = own_counts(ledger, region)
        if span > 1:
            width -= span - 1
            for total in range(width):
                backward[region.table + total] = _log_dot(backward, own, backward, table + total, 1, span)
            for i in range(span):
                log_others = _log_dot(forward, region.table, backward, table + i, 1, width)
                backward[own + i] = _weight(log_others - log_rest) if forward[own + i] > 0 else 0.0
            table = region.table
    return COUNTED


@inline
def own_counts(ledger: Ledger, region: Any) -> tuple[int, int]:
    """Where the counts of the region's last state begin, and how many there are."""
    state = ledger.states[region.last_state]
    return state.base + state.fewest, state.most - state.fewest + 1


@inline
def _weigh_interior(ledger: Ledger, table: int, width: int, spare: int) -> tuple[float, float]:
    """The logarithm of the layouts, in two terms. Keeping the large one apart keeps the tables precise."""
    forward, backward, cells = ledger.forward, ledger.backward, ledger.groups[INTERIOR].size
    low, high = max(0, spare - cells), min(width - 1, spare)
    for total in range(width):
        backward[table + total] = 0.0 if total == low else -np.inf
    for total in range(low, high):
        mines = spare - total
        backward[table + total + 1] = backward[table + total] + math.log(mines / (cells - mines + 1))
    log_rest = _log_dot(forward, table + low, backward, table + low, 1, high - low + 1)
    if log_rest == -np.inf:
        return 0.0, log_rest

    mined = clear = 0.0
    for total in range(low, high + 1):
        weight = _weight(forward[table + total] + backward[table + total] - log_rest)
        mined += weight * (spare - total)
        clear += weight * (cells - spare + total)
    ledger.groups[INTERIOR].chance = share(mined, clear)
    mines = spare - low
    return math.lgamma(cells + 1) - math.lgamma(mines + 1) - math.lgamma(cells - mines + 1), log_rest


@inline
def _weight(logarithm: float) -> float:
    return 0.0 if logarithm == -np.inf else max(math.exp(logarithm), _LEAST_WEIGHT)


@inline
def _log_dot(left: np.ndarray, i: int, right: np.ndarray, j: int, direction: int, terms: int) -> float:
    """A dot product of logarithms, from `left[i]` upwards and from `right[j]` in `direction`."""
    largest = -np.inf
    for term in range(terms):
        largest = max(largest, left[i + term] + right[j + direction * term])
    if terms == 1 or largest == -np.inf:
        return largest
    total = 0.0
    for term in range(terms):
        total += math.exp(left[i + term] + right[j + direction * term] - largest)
    return largest + math.log(total)
