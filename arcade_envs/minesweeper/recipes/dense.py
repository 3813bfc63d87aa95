"""The recipe of `agents.minesweeper_cnn`: a network over the whole board, taught exact probabilities.

The solver only writes the labels. A step is one gradient update.
"""

from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor
from torch.nn.functional import avg_pool2d, binary_cross_entropy_with_logits, max_pool2d

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.recipe import Recipe, Tensors, count_from
from arcade_envs.baselines.torch_learner import TorchLearner
from arcade_envs.minesweeper import TooTangledError, mine_probabilities
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.recipes.dense_network import Player, RiskNetwork, rank_cells
from arcade_envs.minesweeper.recipes.practice import take_turn
from arcade_envs.registry import ENV_IDS

BOARDS = ((9, 9, 10), (12, 16, 40), (16, 16, 40), (8, 10, 16), (16, 30, 99))
"""Rows, columns and mines, taken in turn. Small boards at the expert density teach its logic cheaply."""
SURE, MOVES_A_LESSON = 0.01, 16
"""Self-play opens up to so many cells below this risk at once, so that each lesson is a new position."""


@dataclass
class DenseCNN(Recipe):
    sees = "the grid and the mine total"
    obs_type = "grid"

    batch_cells: int = 5_000
    """Cells in a batch, whatever the size of its boards."""
    learning_rate: float = 3e-3
    channels: int = 48
    blocks: int = count_from(0, default=5)
    """Residual blocks of two convolutions each."""

    def default_steps(self, setup: Setup) -> int:
        return 18_000

    def learner(self, setup: Setup, device: torch.device) -> "Pupil":
        return Pupil(self, device)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = RiskNetwork(self.channels, self.blocks)
        network.load_state_dict(tensors)
        return Player(network, setup)


class Pupil(TorchLearner):
    def __init__(self, recipe: DenseCNN, device: torch.device) -> None:
        super().__init__(RiskNetwork(recipe.channels, recipe.blocks), device)
        self.recipe = recipe

    def start(self, seed: int) -> None:
        cells = self.recipe.batch_cells
        self.tables = [SelfPlay(*board, cells, seed + turn * cells) for turn, board in enumerate(BOARDS)]

    def update(self, progress: float) -> None:
        step = self.steps + 1
        table = self.tables[step % len(BOARDS)]
        grids = torch.as_tensor(table.grids, device=self.device)
        risk, opening = table.labels()
        logits = self.network(grids, table.mines)
        labels = torch.stack([risk, risk, opening]).to(self.device)
        losses = binary_cross_entropy_with_logits(logits, labels, reduction="none")
        loss = (losses[0] * 0.3 + losses[1] + losses[2] * 0.1)[grids == HIDDEN].sum()

        rate = self.recipe.learning_rate * min(step / 50, 1, 1.5 * (1 - progress))
        self.descend(loss / self.recipe.batch_cells, rate)
        self.steps = step

        won = table.play(rank_cells(logits, grids))
        self.tally.add("win rate: {} x {}, {} mines".format(*BOARDS[step % len(BOARDS)]), won.sum(), len(won))


class SelfPlay:
    """A batch of games on one kind of board, which the network plays as it learns from them."""

    def __init__(self, rows: int, cols: int, mines: int, batch_cells: int, seed: int) -> None:
        self.mines, count = mines, max(1, batch_cells // (rows * cols))
        board: dict[str, Any] = {
            "rows": rows,
            "cols": cols,
            "mines": mines,
            "obs_type": "grid",
            "max_steps": None,
        }
        self.envs: Any = gym.make_vec(ENV_IDS["minesweeper"], count, autoreset_mode="Disabled", **board)
        self.grids, _ = self.envs.reset(seed=seed)

    def labels(self) -> tuple[Tensor, Tensor]:
        """Each cell's exact chance of a mine, and whether it would open an area in this layout."""
        layouts = torch.as_tensor(self.envs.get_state()["board"]).float()
        try:
            risk = torch.as_tensor(mine_probabilities(self.grids, self.mines)).float()
        except TooTangledError:
            risk = layouts  # noisier, but right on average
        before_first_click = layouts.sum((1, 2), keepdim=True) == 0
        by_chance = avg_pool2d((1 - risk).log(), 3, 1, 1, divisor_override=1).exp()
        return risk, torch.where(before_first_click, by_chance, 1 - max_pool2d(layouts, 3, 1, 1))

    def play(self, ranks: Tensor) -> np.ndarray:
        """Reveal each game's best cell and its sure ones. Returns whether each game that ended was won."""
        badness, cells = ranks.cpu().topk(MOVES_A_LESSON, largest=False)
        self.grids, _, won = take_turn(self.envs, cells.numpy(), (badness < SURE).numpy())
        return won
