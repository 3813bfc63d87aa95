"""PPO on Breakout: the recipe `ppo-features`, or from pixels with the classic settings for Atari.

python -m agents.breakout_ppo
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Literal

from agents.runs import RunArgs, main
from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines import WEIGHTS, Run
from arcade_envs.baselines import load as load_weights
from arcade_envs.breakout.recipes.features import StatePolicy as StatePolicy  # saved models name it here

RUNS = {
    "state": ("breakout_ppo", "ppo-features"),
    "pixels": ("breakout_ppo_pixels", "arcade_envs.breakout.recipes.pixels:AtariPPO"),
}
SEEDS = [WEIGHTS / f"breakout-ppo-features-seed{seed}.safetensors" for seed in range(3)]


@dataclass
class Args(RunArgs):
    obs: Literal["state", "pixels"] = "state"
    steps: int = 16_000_000
    """Decisions to train on. From pixels, each costs several hundred times as much."""
    learning_rate: float | None = None
    """By default 3e-3 on the state, and 2.5e-4 from pixels."""
    episodes: int = 100
    """Games in the closing evaluation."""


def train(args: Args) -> Run:
    name, recipe = RUNS[args.obs]
    return args.train(name, "breakout", recipe, args.steps, learning_rate=args.learning_rate)


def load(setup: Setup, weights: Path = SEEDS[0]) -> Policy:
    return load_weights(setup, weights)


load_seed1 = partial(load, weights=SEEDS[1])
load_seed2 = partial(load, weights=SEEDS[2])

if __name__ == "__main__":
    main("breakout_ppo", Args, train, ["breakout"], __doc__)
