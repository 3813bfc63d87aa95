"""The players of two recipes that have no trainer, for the weights that users have stored."""

from dataclasses import dataclass

import numpy as np
import torch
from gymnasium.spaces import Box, Discrete
from torch import Tensor, nn

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.recipe import Retired, Tensors, count_from
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.sb3.policy import BoardNetwork, MinesweeperPolicy

OPENING_BONUS = 0.4
"""The share of its risk that is forgiven a cell sure to open an area. This is what prefers corners."""


@dataclass
class MaskedPPO(Retired):
    sees = "the planes, with open cells masked"
    obs_type = "planes"

    channels: int = 32
    blocks: int = count_from(0, default=2)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        rows, cols = setup.env_kwargs["rows"], setup.env_kwargs["cols"]
        spaces = Box(0, 1, (HIDDEN + 1, rows, cols), np.uint8), Discrete(rows * cols)
        size = {"channels": self.channels, "blocks": self.blocks, "bfloat16": True}
        policy = MinesweeperPolicy(*spaces, lambda _: 0.0, features_extractor_kwargs=size)
        policy.load_state_dict(tensors)
        return MaskedPlayer(policy)


class MaskedPlayer:
    obs_type = "planes"

    def __init__(self, policy: MinesweeperPolicy) -> None:
        self.policy = policy

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        planes = observations[:, : HIDDEN + 1]  # it never marks, so it needs no planes for marks
        hidden = planes[:, HIDDEN].reshape(len(planes), -1)
        return self.policy.predict(planes, action_masks=hidden, deterministic=True)[0]


@dataclass
class DenseCNN(Retired):
    sees = "the grid and the mine total"
    obs_type = "grid"

    channels: int = 48
    blocks: int = count_from(0, default=5)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = RiskNetwork(self.channels, self.blocks)
        network.load_state_dict(tensors)
        return RiskPlayer(network, setup)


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


class RiskPlayer:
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
