"""A quick estimate of every guess, to pick the few that deserve a look ahead."""

import math

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours, sum_at, touches

TIE = 1e-9
"""Scores this close count as equal, so that rounding never picks a move."""

_PROMISE_WEIGHT = 0.12


def shortlist(
    position: Position, chances: np.ndarray, doomed: np.ndarray, length: int, margin: float
) -> np.ndarray:
    """At most `length` cells, best first, whose estimates are within `margin` of the best."""
    cells = np.empty(length, np.int64)
    return cells[: fill_shortlist(position, chances, doomed, margin, np.zeros(len(chances)), cells)]


@kernel
def fill_shortlist(
    position: Position,
    chances: np.ndarray,
    doomed: np.ndarray,
    margin: float,
    estimates: np.ndarray,
    cells: np.ndarray,
) -> int:
    """`shortlist` for kernels. Returns how many of `cells` it filled."""
    _write_promises(position, chances, estimates)
    for cell in range(len(chances)):
        safety = 1 - chances[cell]
        if not position.unknown[cell]:
            estimates[cell] = -np.inf
        else:
            estimates[cell] = safety * math.exp(_PROMISE_WEIGHT * estimates[cell] - doomed[cell] / safety)

    found, bar = 0, -1.0
    while found < len(cells):
        best, top = NO_CELL, bar
        for cell in range(len(chances)):
            if estimates[cell] > top + TIE:
                best, top = cell, estimates[cell]
        if best == NO_CELL:
            break
        if found == 0:
            bar = top * (1 - margin)
        cells[found], estimates[best] = best, -np.inf
        found += 1
        if sum_at(position.opened, best, position.stride) == 0:
            # Interior cells that look the same are nearly always worth the same.
            for cell in range(len(chances)):
                if estimates[cell] > top - TIE and sum_at(position.opened, cell, position.stride) == 0:
                    estimates[cell] = -np.inf
    return found


@inline
def _write_promises(position: Position, chances: np.ndarray, promises: np.ndarray) -> None:
    """Roughly, the chance that a cell's number clears others: it is 0, or all from a clue that it covers."""
    stride = position.stride
    for cell in range(len(chances)):
        if position.unknown[cell]:
            promises[cell] = _all_clear(chances, cell, stride)
    for clue in position.clues[: position.tally.clues]:
        for row in range(-2, 3):
            for cell in range(clue + row * stride - 2, clue + row * stride + 3):
                if 0 <= cell < len(chances) and position.unknown[cell]:
                    promises[cell] = max(promises[cell], _clear_beyond(position, chances, cell, clue))


@inline
def _all_clear(chances: np.ndarray, cell: int, stride: int) -> float:
    chance = 1.0
    for other in neighbours(cell, stride):
        chance *= 1 - chances[np.uint64(other)]
    return chance


@inline
def _clear_beyond(position: Position, chances: np.ndarray, cell: int, clue: int) -> float:
    """The chance that the cell's other neighbours are clear, if it touches all of the clue's cells."""
    covered = 1.0
    for other in neighbours(clue, position.stride):
        if position.unknown[np.uint64(other)] and other != cell:
            if not touches(other, cell, position.stride):
                return 0.0
            covered *= 1 - chances[other]
    beyond = _all_clear(chances, cell, position.stride) / covered
    return beyond if beyond < 1 - TIE else 0.0
