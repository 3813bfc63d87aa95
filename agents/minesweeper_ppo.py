"""MaskablePPO on beginner Minesweeper, with the fully convolutional policy of `arcade_envs.sb3`.

python -m agents.minesweeper_ppo
"""

from dataclasses import dataclass
from functools import partial
from pathlib import Path

from agents.runs import RunArgs, main
from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines import WEIGHTS, Run
from arcade_envs.baselines import load as load_weights

RECIPE = "arcade_envs.minesweeper.recipes.masked:MaskedPPO"
SEEDS = [WEIGHTS / f"minesweeper-masked-seed{seed}.safetensors" for seed in range(3)]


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


def train(args: Args) -> Run:
    tune = args.only("learning_rate", "discount", "entropy", "channels", "blocks")
    return args.train("minesweeper_ppo", "minesweeper", RECIPE, args.steps, **tune)


def load(setup: Setup, weights: Path = SEEDS[0]) -> Policy:
    return load_weights(setup, weights)


load_seed1 = partial(load, weights=SEEDS[1])
load_seed2 = partial(load, weights=SEEDS[2])

if __name__ == "__main__":
    main("minesweeper_ppo", Args, train, ["minesweeper"], __doc__)
