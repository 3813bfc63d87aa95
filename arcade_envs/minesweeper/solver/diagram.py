"""The layouts of one region, as the paths through a layered diagram.

A layer is a group, and a step puts some number of mines in it. A state says how many mines each partly
filled clue has so far. Paths that reach the same state have the same futures, so they are merged, and the
work grows with the length of a region instead of with its number of layouts.
"""

import math
from typing import Any

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline
from arcade_envs.minesweeper.solver.ledger import (
    CONTRADICTION,
    COUNTED,
    MAX_COUNTS,
    MAX_REGION_LAYOUTS,
    MAX_STEPS,
    TOO_TANGLED,
    Ledger,
)

WAYS = np.array([[math.comb(cells, mines) for mines in range(9)] for cells in range(9)], np.float64)

_ALMOST_ONE = math.nextafter(1.0, 0.0)
_SCRAMBLE = np.uint64(0x9E3779B97F4A7C15)
_NO_STATE = -1


@inline
def count_forward(ledger: Ledger, region: Any) -> int:
    """Build the diagram, and count the ways to reach each state with each number of mines."""
    tally, layer = ledger.tally, ledger.tally.states
    if max(tally.states, tally.steps) >= MAX_STEPS or tally.counts >= MAX_COUNTS:
        return TOO_TANGLED
    start = ledger.states[layer]
    start.key, start.fewest, start.most, start.base = 0, 0, 0, tally.counts
    ledger.forward[start.base], ledger.backward[start.base] = 1.0, 0.0
    tally.states += 1
    tally.counts += 1

    for index in range(region.first_group, region.end_group):
        group, next_layer = ledger.groups[index], tally.states
        if max(tally.states, tally.steps) + (next_layer - layer) * (group.size + 1) > MAX_STEPS:
            return TOO_TANGLED
        _add_layer(ledger, index, layer)
        if tally.states == next_layer:
            tally.culprit = ledger.members[group.first]
            return CONTRADICTION
        if not _count_layer(ledger, group, next_layer):
            return TOO_TANGLED
        layer = next_layer
    region.last_state = layer  # every clue is finished, so the last layer has one state
    return COUNTED


@inline
def _add_layer(ledger: Ledger, index: int, layer: int) -> None:
    tally, states, group = ledger.tally, ledger.states, ledger.groups[index]
    links = ledger.links[index, : group.links]
    one_mine = finished = 0
    for link in links:
        one_mine += 1 << link.shift
        finished += (link.need if link.room == 0 else 0) << link.shift
    buckets = 8
    while buckets < 2 * (tally.states - layer):
        buckets *= 2
    for bucket in range(buckets):
        ledger.buckets[bucket] = _NO_STATE

    group.first_step = tally.steps
    for source in range(layer, tally.states):
        state = states[source]
        fewest, most = 0, group.size
        for link in links:
            missing = link.need - (state.key >> link.shift & 7)
            fewest, most = max(fewest, missing - link.room), min(most, missing)
        for mines in range(fewest, most + 1):
            step = ledger.steps[tally.steps]
            tally.steps += 1
            step.source, step.mines = source, mines
            step.target = _state_with(ledger, state.key + mines * one_mine - finished, buckets)
            target = states[step.target]
            target.fewest = min(target.fewest, state.fewest + mines)
            target.most = max(target.most, state.most + mines)
    group.end_step = tally.steps


@inline
def _state_with(ledger: Ledger, key: int, buckets: int) -> int:
    """Find the state in the newest layer, or add it."""
    bucket = (np.uint64(key) * _SCRAMBLE >> np.uint64(40)) & np.uint64(buckets - 1)
    index = ledger.buckets[bucket]
    while index != _NO_STATE:
        if ledger.states[index].key == key:
            return index
        index = ledger.states[index].next
    index = ledger.tally.states
    ledger.tally.states += 1
    state = ledger.states[index]
    state.key, state.fewest, state.most, state.next = key, 2**30, 0, ledger.buckets[bucket]
    ledger.buckets[bucket] = index
    return index


@inline
def _count_layer(ledger: Ledger, group: Any, layer: int) -> bool:
    tally, forward = ledger.tally, ledger.forward
    first = tally.counts
    for state in ledger.states[layer : tally.states]:
        state.base = tally.counts - state.fewest
        tally.counts += state.most - state.fewest + 1
        if tally.counts > MAX_COUNTS:
            return False
    for i in range(first, tally.counts):
        forward[np.uint64(i)] = ledger.backward[np.uint64(i)] = 0.0

    for step in ledger.steps[group.first_step : group.end_step]:
        source, ways = ledger.states[step.source], WAYS[group.size, step.mines]
        target_base = ledger.states[step.target].base + step.mines
        for mines in range(source.fewest, source.most + 1):
            target = np.uint64(target_base + mines)
            forward[target] += ways * forward[np.uint64(source.base + mines)]
            if forward[target] > MAX_REGION_LAYOUTS:
                return False
    return True


@inline
def count_backward(ledger: Ledger, region: Any) -> None:
    """Carry the weights of the last state back through the diagram, and so find each group's chance."""
    forward, backward = ledger.forward, ledger.backward
    for index in range(region.end_group - 1, region.first_group - 1, -1):
        group = ledger.groups[index]
        mined = clear = 0.0
        for step in ledger.steps[group.first_step : group.end_step]:
            source, ways = ledger.states[step.source], WAYS[group.size, step.mines]
            target_base = ledger.states[step.target].base + step.mines
            through = 0.0
            for mines in range(source.fewest, source.most + 1):
                onward = ways * backward[np.uint64(target_base + mines)]
                backward[np.uint64(source.base + mines)] += onward
                through += onward * forward[np.uint64(source.base + mines)]
            mined += through * step.mines
            clear += through * (group.size - step.mines)
        group.chance = share(mined, clear)


@inline
def share(mined: float, clear: float) -> float:
    """A probability that is 0 or 1 only if it is certain, never by rounding."""
    return min(mined / (mined + clear), _ALMOST_ONE) if clear > 0 else 1.0
