"""The player `random` of a game that has none of its own: any action."""

from collections import Counter
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.random import choose


class RandomAction:
    def __init__(self, setup: Setup) -> None:
        envs: Any = gym.make_vec(setup.env_id, **setup.env_kwargs, backend="numpy")
        self.obs_type: str = envs.game.spec.obs_types[0]
        self.seed, self.num_actions = setup.seed, envs.game.num_actions
        self.steps: Counter[int] = Counter()

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        numbers = np.asarray(episodes).tolist()
        self.steps.update(numbers)
        return choose(self.seed, episodes, [self.steps[episode] for episode in numbers], self.num_actions)
