"""The built-in Minesweeper players. Each move depends on the grid alone, so batching changes nothing."""

from dataclasses import dataclass

import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper.codes import FLAG, MARK, QUESTION
from arcade_envs.minesweeper.solver.guessing import best_guess, safest_guess
from arcade_envs.minesweeper.solver.inputs import checked_grids, checked_totals
from arcade_envs.minesweeper.solver.moves import Guess, choose_moves, opening

__all__ = ["safest", "solver"]


@dataclass
class Player:
    """Opens a safe cell whenever there is one, and otherwise asks `guess`."""

    setup: Setup
    first_move: int
    guess: Guess
    obs_type: str = "grid"

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        arguments, grids = self.setup.env_kwargs, checked_grids(observations)
        rows, cols = arguments["rows"], arguments["cols"]
        if grids.shape[1:] != (rows, cols):
            raise ValueError(f"observations must have the shape (n, {rows}, {cols}), not {grids.shape}")
        cells = choose_moves(grids, checked_totals(arguments["mines"], grids), self.first_move, self.guess)
        cells = np.maximum(cells, 0)  # a finished game takes any action
        codes = grids[np.arange(len(grids)), cells // cols, cells % cols]
        marked = (codes == FLAG) | (codes == QUESTION)
        return cells + marked * MARK * rows * cols  # someone else's mark must come off first


def safest(setup: Setup) -> Player:
    """Starts in a corner, and always opens the first cell of the lowest mine probability."""
    return Player(setup, 0, safest_guess)


def solver(setup: Setup) -> Player:
    """Plays `best_move`."""
    arguments = setup.env_kwargs
    return Player(setup, opening(arguments["rows"], arguments["cols"], arguments["first_click"]), best_guess)
