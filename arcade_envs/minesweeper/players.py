"""The built-in Minesweeper players. Each move depends on the grid alone, so batching changes nothing."""

from dataclasses import dataclass

import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper.codes import FLAG, MARK, QUESTION
from arcade_envs.minesweeper.grids import checked_grids, checked_totals
from arcade_envs.minesweeper.solver.guess.guessing import safest_guess
from arcade_envs.minesweeper.solver.moves import Style, choose_moves, style_of

__all__ = ["safest", "solver", "solver_deep"]


@dataclass
class Player:
    """Opens a safe cell whenever there is one, and otherwise guesses in its `style`."""

    setup: Setup
    style: Style
    obs_type: str = "grid"

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        arguments, grids = self.setup.env_kwargs, checked_grids(observations)
        rows, cols = arguments["rows"], arguments["cols"]
        if grids.shape[1:] != (rows, cols):
            raise ValueError(f"observations must have the shape (n, {rows}, {cols}), not {grids.shape}")
        cells = choose_moves(grids, checked_totals(arguments["mines"], grids), self.style)
        cells = np.maximum(cells, 0)  # a finished game takes any action
        codes = grids[np.arange(len(grids)), cells // cols, cells % cols]
        marked = (codes == FLAG) | (codes == QUESTION)
        return cells + marked * MARK * rows * cols  # someone else's mark must come off first


def safest(setup: Setup) -> Player:
    """Starts in a corner, and always opens the first cell of the lowest mine probability."""
    return Player(setup, Style("safe", safest_guess))


def solver(setup: Setup) -> Player:
    """Plays `best_move`."""
    return Player(setup, style_of(setup.env_kwargs["first_click"], "normal"))


def solver_deep(setup: Setup) -> Player:
    """Plays `best_move` with `effort="deep"`."""
    return Player(setup, style_of(setup.env_kwargs["first_click"], "deep"))
