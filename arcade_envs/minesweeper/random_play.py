"""The player `random`: any hidden cell. Unlike the other players, it needs no Numba."""

import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.random import choose


class RandomCell:
    obs_type = "grid"

    def __init__(self, setup: Setup) -> None:
        self.seed = setup.seed

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        hidden_so_far = (observations == HIDDEN).reshape(len(observations), -1).cumsum(axis=1)
        hidden = hidden_so_far[:, -1]  # falls with every move, so it can stand for the step
        return (hidden_so_far > choose(self.seed, episodes, hidden, hidden)[:, None]).argmax(axis=1)
