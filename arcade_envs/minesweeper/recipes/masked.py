"""The recipe of `agents.minesweeper_ppo`: `MaskablePPO` with `MinesweeperPolicy`, as both come."""

from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from gymnasium.spaces import Box, Discrete
from sb3_contrib import MaskablePPO
from stable_baselines3.common.vec_env import VecEnv

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.ppo import PPORecipe
from arcade_envs.baselines.practice import Practice
from arcade_envs.baselines.recipe import Tensors, count_from
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.sb3 import MinesweeperPolicy


@dataclass
class MaskedPPO(PPORecipe):
    sees = "the planes, with open cells masked"
    algorithm: ClassVar[type] = MaskablePPO

    games: int = 64
    rollout: int = 8
    minibatch: int = 128
    learning_rate: float = 6e-3
    discount: float = 0.1
    gae_lambda: float = 0.8
    entropy: float = 0.1
    channels: int = 32
    blocks: int = count_from(0, default=2)

    def default_steps(self, setup: Setup) -> int:
        return 1_500_000

    def practice(self, setup: Setup) -> VecEnv:
        return Practice(setup, self.games, moves="reveal", reward_progress=0, reward_safe=0.1)

    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        size = {"channels": self.channels, "blocks": self.blocks, "bfloat16": True}
        return MinesweeperPolicy, {"features_extractor_kwargs": size}

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        rows, cols = setup.env_kwargs["rows"], setup.env_kwargs["cols"]
        spaces = Box(0, 1, (HIDDEN + 1, rows, cols), np.uint8), Discrete(rows * cols)
        policy = MinesweeperPolicy(*spaces, lambda _: 0.0, **self.policy(setup)[1])
        policy.load_state_dict(tensors)
        return Player(policy)


class Player:
    obs_type = "planes"

    def __init__(self, policy: MinesweeperPolicy) -> None:
        self.policy = policy

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        planes = observations[:, : HIDDEN + 1]  # it never marks, so it needs no planes for marks
        hidden = planes[:, HIDDEN].reshape(len(planes), -1)
        return self.policy.predict(planes, action_masks=hidden, deterministic=True)[0]
