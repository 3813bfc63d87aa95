"""Masked PPO on beginner Minesweeper, with the fully convolutional policy of `arcade_envs.sb3`.

python -m agents.minesweeper_ppo
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import tyro
from sb3_contrib import MaskablePPO
from stable_baselines3.common.utils import LinearSchedule

from agents.learning import learn
from agents.runs import WEIGHTS, Run, RunArgs, read_weights
from arcade_envs import ENV_IDS
from arcade_envs.agent import Policy, Setup
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.sb3 import MinesweeperPolicy, make_vec_env


@dataclass
class Args(RunArgs):
    steps: int = 1_500_000
    """Moves to train on."""
    learning_rate: float = 6e-3
    discount: float = 0.1
    """Low, because a move's merit is nearly all in whether it was safe."""
    entropy: float = 0.1
    """High, so that the policy keeps trying the cells that it is unsure of."""
    channels: int = 32
    blocks: int = 2
    """Residual blocks of two convolutions each."""
    episodes: int = 2_000
    """Games in the closing evaluation."""


def network_size(settings: dict[str, Any]) -> dict[str, Any]:
    return {"channels": settings["channels"], "blocks": settings["blocks"], "bfloat16": True}


def train(args: Args) -> Run:
    run = Run("minesweeper_ppo", args)
    # The default reward pays by the cell, so its size is mostly the luck of the flood.
    venv = make_vec_env(ENV_IDS["minesweeper"], 64, env_kwargs={"reward_progress": 0, "reward_safe": 0.1})
    model = MaskablePPO(
        MinesweeperPolicy,
        venv,
        LinearSchedule(args.learning_rate, 0, 1),
        n_steps=8,
        batch_size=128,
        n_epochs=1,  # a fresh move costs next to nothing, so none is used twice
        gamma=args.discount,
        gae_lambda=0.8,
        ent_coef=args.entropy,
        policy_kwargs={"features_extractor_kwargs": network_size(run.settings)},
        seed=args.seed,
        device=run.device,
    )
    learn(run, model, args.steps)
    return run


class Player:
    obs_type = "planes"

    def __init__(self, policy: MinesweeperPolicy) -> None:
        self.policy = policy

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        planes = observations[:, : HIDDEN + 1]  # it never marks, so it needs no planes for marks
        hidden = planes[:, HIDDEN].reshape(len(planes), -1)
        return self.policy.predict(planes, action_masks=hidden, deterministic=True)[0]


def load(setup: Setup, weights: Path = WEIGHTS / "minesweeper_ppo-seed0.safetensors") -> Policy:
    tensors, record = read_weights(weights)
    rows, cols = setup.env_kwargs["rows"], setup.env_kwargs["cols"]
    policy = MinesweeperPolicy(
        gym.spaces.Box(0, 1, (HIDDEN + 1, rows, cols), np.uint8),
        gym.spaces.Discrete(rows * cols),
        lambda _: 0.0,
        features_extractor_kwargs=network_size(record["settings"]),
    )
    policy.load_state_dict(tensors)
    return Player(policy)


load_seed1 = partial(load, weights=WEIGHTS / "minesweeper_ppo-seed1.safetensors")
load_seed2 = partial(load, weights=WEIGHTS / "minesweeper_ppo-seed2.safetensors")

if __name__ == "__main__":
    arguments = tyro.cli(Args, description=__doc__)
    train(arguments).evaluate("minesweeper", load, arguments.episodes)
