"""Stable-Baselines3: a native `VecEnv` for every game, and a convolutional policy for Minesweeper."""

from arcade_envs._util.extras import needs_extra

with needs_extra("train", "arcade_envs.sb3"):
    from arcade_envs.sb3.policy import BoardExtractor, MinesweeperPolicy
    from arcade_envs.sb3.vec_env import GameVecEnv, make_vec_env

__all__ = ["BoardExtractor", "GameVecEnv", "MinesweeperPolicy", "make_vec_env"]
