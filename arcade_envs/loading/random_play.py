"""The built-in agent `random`. Its choices depend on its seed, the episode and the step alone."""

from collections import Counter

import numpy as np

from arcade_envs.agent import Policy, Setup
from arcade_envs.breakout.constants import ACTION_MEANINGS
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.random import below, derive_seed, number


def play_at_random(setup: Setup) -> Policy:
    key = np.uint64(derive_seed(setup.seed))
    return RandomCell(key) if "mines" in setup.env_kwargs else RandomButton(key)


class RandomCell:
    obs_type = "grid"

    def __init__(self, key: np.uint64) -> None:
        self.key = key

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        hidden_so_far = (observations == HIDDEN).reshape(len(observations), -1).cumsum(axis=1)
        hidden = hidden_so_far[:, -1]  # falls with every move, so it can stand for the step
        rank = _draw(self.key, episodes, hidden, hidden)
        return (hidden_so_far > rank[:, None]).argmax(axis=1)


class RandomButton:
    obs_type = "state"

    def __init__(self, key: np.uint64) -> None:
        self.key = key
        self.steps: Counter[int] = Counter()

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        numbers = np.asarray(episodes).tolist()
        self.steps.update(numbers)
        steps = np.array([self.steps[episode] for episode in numbers])
        return _draw(self.key, episodes, steps, np.array(len(ACTION_MEANINGS)))


def _draw(key: np.uint64, episodes: np.ndarray, steps: np.ndarray, bound: np.ndarray) -> np.ndarray:
    bits = number(number(key, np.asarray(episodes, np.uint64)), steps.astype(np.uint64))
    return below(bits, bound.astype(np.uint64)).astype(np.int64)
