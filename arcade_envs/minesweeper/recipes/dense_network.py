"""The network of `agents.minesweeper_cnn`, which estimates each cell's risk, and its player."""

import numpy as np
import torch
from torch import Tensor, nn

from arcade_envs.agent import Setup
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.sb3.network import BoardNetwork

OPENING_BONUS = 0.4
"""The share of its risk that is forgiven a cell sure to open an area. This is what prefers corners."""


class RiskNetwork(nn.Module):
    """Estimate each cell from its surroundings, compare the sum with the mine total, and estimate again."""

    def __init__(self, channels: int, blocks: int) -> None:
        super().__init__()
        self.local = BoardNetwork(HIDDEN + 2, channels, blocks - 1, bfloat16=True)
        self.local_head = nn.Linear(channels, 1)
        self.counted = BoardNetwork(channels + 3, channels, 1, bfloat16=True)
        self.head = nn.Linear(channels, 2)

    def forward(self, grids: Tensor, mines: int) -> Tensor:
        """Logits (3, batch, rows, cols): a mine by the first estimate, a mine, and an opening."""
        planes = nn.functional.one_hot(grids.long().clamp(max=HIDDEN), HIDDEN + 1).float()
        hidden = planes[..., HIDDEN:]
        density = torch.full_like(hidden, 10 * mines / grids[0].numel() - 1.5)
        features = self.local(torch.cat([planes, density], -1).permute(0, 3, 1, 2))
        first = self.local_head(features)

        risk = first.detach().sigmoid() * hidden
        missing = mines - risk.sum((1, 2), keepdim=True)
        doubt = (risk * (1 - risk)).sum((1, 2), keepdim=True)  # the variance of that sum
        counts = torch.cat([missing / (doubt + 0.25), (missing / 2).tanh(), 1 / (doubt + 0.5)], -1)
        features = torch.cat([features, counts.clamp(-4, 4) * hidden], -1)
        second = self.head(self.counted(features.permute(0, 3, 1, 2)))
        return torch.stack([first[..., 0], first[..., 0] + second[..., 0], second[..., 1]])


def rank_cells(logits: Tensor, grids: Tensor) -> Tensor:
    """How bad each cell is to reveal, as (batch, cells)."""
    _, risk, opening = logits.detach().sigmoid()
    return (risk * (1 - OPENING_BONUS * opening)).masked_fill(grids != HIDDEN, 2).flatten(1)


class Player:
    """Looks once for every move, and opens the best cell."""

    obs_type = "grid"

    def __init__(self, network: RiskNetwork, setup: Setup) -> None:
        self.network, self.mines = network.eval(), setup.env_kwargs["mines"]

    @torch.inference_mode()
    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        rows_at_once = max(1, 8_000 // observations[0].size)  # small enough for the processor's cache
        parts = torch.as_tensor(observations.copy()).split(rows_at_once)
        ranks = torch.cat([rank_cells(self.network(part, self.mines), part) for part in parts])
        return ranks.numpy().argmin(1)
