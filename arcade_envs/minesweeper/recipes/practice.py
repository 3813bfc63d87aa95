"""How the recipes with a loop of their own move their games on."""

from typing import Any, NamedTuple

import numpy as np


class Turn(NamedTuple):
    observations: np.ndarray
    ended: np.ndarray
    won: np.ndarray
    """One value per game that ended."""


def take_turn(envs: Any, cells: np.ndarray, wanted: np.ndarray) -> Turn:
    """Reveal each game's first cell and its other wanted ones, then restart the games that ended.

    Both arrays are (games, moves). The batch has no autoreset.
    """
    for actions in np.where(wanted, cells, cells[:, :1]).T:
        _, _, ended, _, info = envs.step(actions)  # a cell that is open already changes nothing
    observations, _ = envs.reset(options={"reset_mask": ended})
    return Turn(observations, ended, info["is_success"][ended])
