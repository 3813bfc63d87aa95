"""The best move in a position."""

import numpy as np
from numpy.typing import ArrayLike

from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.solver.checks import check_first_click, checked_grids
from arcade_envs.minesweeper.solver.probabilities import mine_probabilities


def best_move(grid: ArrayLike, mines: int, first_click: str = "safe") -> tuple[int, int]:
    """The (row, col) of the hidden cell that is least likely to be a mine."""
    check_first_click(first_click)
    grid = checked_grids(grid)
    chances = np.where(grid >= HIDDEN, mine_probabilities(grid, mines), 2.0)
    return divmod(int(chances.argmin()), grid.shape[1])
