"""A way to play on where the exact count gives up. These estimates never reach `mine_probabilities`."""

import numpy as np

from arcade_envs._util.jit import jit
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours

_ROUNDS = 20


@jit
def likeliest_safe_cell(position: Position) -> int:
    """Start from the mean density, and rescale each clue's cells in turn until they roughly meet its need."""
    chances = np.zeros(len(position.unknown))
    for cell in range(len(chances)):
        chances[cell] = position.unknown[cell] * position.tally.mines / position.tally.unknown
    for _ in range(_ROUNDS):
        for clue in position.clues[: position.tally.clues]:
            expected = 1e-12
            for cell in neighbours(clue, position.stride):
                expected += chances[cell]
            for cell in neighbours(clue, position.stride):
                chances[cell] = min(1.0, chances[cell] * position.need[clue] / expected)

    best = NO_CELL
    for cell in range(len(chances)):
        if position.unknown[cell] and (best == NO_CELL or chances[cell] < chances[best]):
            best = cell
    return best
