"""Minesweeper's entry points for Gymnasium."""

import numpy as np
from gymnasium.vector import VectorEnv

from arcade_envs.env import GameEnv
from arcade_envs.minesweeper.game import Minesweeper
from arcade_envs.vector import GameVectorEnv


class MinesweeperEnv(GameEnv):
    game_class = Minesweeper
    metadata = {"render_modes": ["human", "rgb_array", "ansi"], "render_fps": 8}  # noqa: RUF012

    game: Minesweeper

    def action_masks(self) -> np.ndarray:
        """Which actions would change something, as bools."""
        return self.game.action_masks()[0]


class MinesweeperVectorEnv(GameVectorEnv, VectorEnv):
    env_class = MinesweeperEnv

    game: Minesweeper

    def action_masks(self) -> np.ndarray:
        """Which actions would change something, as bool (num_envs, actions)."""
        return self.game.action_masks()
