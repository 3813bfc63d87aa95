"""One plain convolutional network for every Minesweeper board, taught by the solver. It looks once per move.

python -m agents.minesweeper_cnn
"""

from dataclasses import dataclass
from pathlib import Path

from agents.runs import RunArgs, main
from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines import WEIGHTS, Run
from arcade_envs.baselines import load as load_weights

RECIPE = "arcade_envs.minesweeper.recipes.dense:DenseCNN"


@dataclass
class Args(RunArgs):
    updates: int = 18_000
    """Gradient steps."""
    batch_cells: int = 5_000
    """Cells in a batch, whatever the size of its boards."""
    learning_rate: float = 3e-3
    channels: int = 48
    blocks: int = 5
    """Residual blocks of two convolutions each."""
    episodes: int = 500
    """Games per board in the closing evaluation."""


def train(args: Args) -> Run:
    tune = args.only("batch_cells", "learning_rate", "channels", "blocks")
    return args.train("minesweeper_cnn", "minesweeper", RECIPE, args.updates, **tune)


def load(setup: Setup, weights: Path = WEIGHTS / "minesweeper-dense.safetensors") -> Policy:
    return load_weights(setup, weights)


if __name__ == "__main__":
    main("minesweeper_cnn", Args, train, ["minesweeper", "intermediate", "expert"], __doc__)
