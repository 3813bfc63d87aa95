"""A way to play on where the exact count gives up. These estimates never reach `mine_probabilities`."""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import kernel
from arcade_envs.minesweeper.solver.position import Position, neighbours

_ROUNDS = 20


def likeliest_safe_cell(position: Position) -> int:
    """Start from the mean density, and rescale each clue's cells in turn until they roughly meet its need."""
    chances = position.unknown * float(position.tally["mines"]) / position.tally["unknown"]
    _rescale(position, chances)
    return int(np.where(position.unknown, chances, np.inf).argmin())


@kernel
def _rescale(position: Position, chances: np.ndarray) -> None:
    for _ in range(_ROUNDS):
        for clue in position.clues[: position.tally.clues]:
            expected = 1e-12
            for cell in neighbours(clue, position.stride):
                expected += chances[cell]
            for cell in neighbours(clue, position.stride):
                chances[cell] = min(1.0, chances[cell] * position.need[clue] / expected)
