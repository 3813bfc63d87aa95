"""Whether a loss was bad luck or a mistake."""

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.bench.outcomes import Outcome
from arcade_envs.minesweeper.codes import HIDDEN


def grade_loss(grid: np.ndarray, mines: int) -> Outcome:
    """Whether the position in which a player hit a mine had a certainly safe cell."""
    try:
        chances = minesweeper.mine_probabilities(grid, mines)
    except minesweeper.TooTangledError:
        return Outcome.LOST
    return Outcome.BLUNDER if (chances[grid >= HIDDEN] == 0).any() else Outcome.FORCED_GUESS
