"""PPO by Stable-Baselines3: what all its recipes share, and the plain one that suits any game."""

import math
from abc import abstractmethod
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any, ClassVar

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.logger import Logger
from stable_baselines3.common.save_util import load_from_zip_file
from stable_baselines3.common.utils import ConstantSchedule
from stable_baselines3.common.vec_env import VecEnv, VecNormalize
from torch import nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.networks import BestAction, DenseNetwork, NetworkPolicy
from arcade_envs.baselines.practice import Practice
from arcade_envs.baselines.recipe import Recipe, Tensors


class QuietPPO(PPO):
    def _update_info_buffer(self, infos: list[dict[str, Any]], dones: np.ndarray | None = None) -> None:
        """A `Practice` keeps its own tally, and this loop over the games costs a sixth of a step."""


@dataclass
class PPORecipe(Recipe):
    algorithm: ClassVar[type] = QuietPPO

    games: int = 256
    rollout: int = 32
    """Steps of each game between updates."""
    minibatch: int = 1024
    epochs: int = 1
    """A fresh step costs next to nothing, so none is used twice."""
    learning_rate: float = 3e-3
    """It falls evenly to 0."""
    discount: float = 0.99
    gae_lambda: float = 0.95
    entropy: float = 0.01

    @abstractmethod
    def practice(self, setup: Setup) -> VecEnv:
        """A `Practice`, or a wrapper of one."""

    @abstractmethod
    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        """The policy's class and its `policy_kwargs`."""

    def learner(self, setup: Setup, device: torch.device) -> "PPOLearner":
        return PPOLearner(self, setup, device)


class PPOLearner:
    checkpoint = "model.zip"

    def __init__(self, recipe: PPORecipe, setup: Setup, device: torch.device) -> None:
        if recipe.games * recipe.rollout < 2 or recipe.minibatch < 2:
            raise ValueError("an update needs at least 2 steps, and so does a minibatch")
        policy, policy_kwargs = recipe.policy(setup)
        self.recipe, self.steps = recipe, 0
        self.games: Any = recipe.practice(setup)
        self.model = recipe.algorithm(
            policy,
            self.games,
            n_steps=recipe.rollout,
            batch_size=recipe.minibatch,
            n_epochs=recipe.epochs,
            gamma=recipe.discount,
            gae_lambda=recipe.gae_lambda,
            ent_coef=recipe.entropy,
            policy_kwargs=policy_kwargs,
            device=device,
        )
        self.model.set_logger(Logger(None, []))
        self.network = self.model.policy

    def start(self, seed: int) -> None:
        self.games.seed(seed)

    def update(self, progress: float) -> None:
        steps = self.recipe.games * self.recipe.rollout
        self.model.lr_schedule = ConstantSchedule(self.recipe.learning_rate * (1 - progress))
        self.model.learn(steps, log_interval=None, reset_num_timesteps=False)
        self.steps += steps

    def figures(self) -> dict[str, float]:
        return self.games.unwrapped.tally.take()

    def save(self, path: Path) -> None:
        self.model.num_timesteps = self.steps  # without those of an interrupted rollout
        self.model.save(path, exclude=["_last_obs", "_last_original_obs"])

    def restore(self, path: Path) -> None:
        unused = dict.fromkeys(["policy_class", "policy_kwargs"])  # pickled code, which may have moved since
        data, parameters, _ = load_from_zip_file(path, custom_objects=unused, device=self.network.device)
        self.model.set_parameters(parameters)
        self.steps = self.model.num_timesteps = (data or {})["num_timesteps"]


@dataclass
class PlainPPO(PPORecipe):
    """For any game whose default observation is a flat array. Subclasses change the network or the games."""

    sees = "the default observation, standardised"

    width: int = 128

    def default_steps(self, setup: Setup) -> int:
        return 5_000_000

    def network(self, setup: Setup) -> nn.Module:
        """From observations to `(logits, values)`."""
        game = game_of(setup)
        return DenseNetwork(math.prod(game.observation.shape), game.num_actions, self.width)

    def practice(self, setup: Setup) -> VecEnv:
        return VecNormalize(Practice(setup, self.games), norm_obs=False, gamma=self.discount)

    def policy(self, setup: Setup) -> tuple[type, dict[str, Any]]:
        return NetworkPolicy, {"make_network": partial(self.network, setup)}

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = self.network(setup)
        network.load_state_dict({name.removeprefix("network."): value for name, value in tensors.items()})
        return BestAction(network, setup.env_kwargs["obs_type"])


def game_of(setup: Setup) -> Any:
    envs: Any = gym.make_vec(setup.env_id, **setup.env_kwargs, backend="numpy")
    return envs.game
