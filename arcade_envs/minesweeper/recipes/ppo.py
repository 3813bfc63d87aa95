"""The recipe `ppo` on Minesweeper: a network for boards of any size, which also learns from hindsight."""

from dataclasses import dataclass

import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from arcade_envs.agent import Setup
from arcade_envs.baselines.networks import head
from arcade_envs.baselines.ppo import PlainPPO
from arcade_envs.minesweeper.codes import HIDDEN

PRACTICE_SIDE = 9
HINDSIGHT_WEIGHT = 0.3


def hindsight(safety: Tensor, planes: Tensor, later: Tensor) -> Tensor:
    """How far the logits that cells are safe were from what their games had shown by a later position.

    A reward tells of one cell. A later position tells of all that were opened since, and each of its numbers
    tells how many mines the network should have expected around it.
    """
    hidden, numbers = planes[:, HIDDEN].float(), later[:, :HIDDEN].float()
    opened = numbers.sum(1)
    exploded = 1 - later.sum(1)  # such a mine is in no plane
    at_the_edge = hidden * (_square_sums(1 - hidden) > 0)  # of the others, nothing could be known
    surprise = -at_the_edge * (opened * logsigmoid(safety) + exploded * logsigmoid(-safety))
    risk = hidden * torch.sigmoid(-safety)
    shown = torch.einsum("bnrc,n->brc", numbers, torch.arange(HIDDEN).to(numbers))
    misfit = opened * (_square_sums(risk) - risk - shown).square()
    return HINDSIGHT_WEIGHT * (surprise + misfit).sum((1, 2)).mean()


@dataclass
class BoardPPO(PlainPPO):
    sees = "the planes, with open cells masked"
    obs_type, decides, hindsight = "planes", ("reward_*",), hindsight

    games: int = 64
    rollout: int = 16
    minibatch: int = 128
    learning_rate: float = 0.01
    weight_decay: float = 0.03
    discount: float = 0.6
    """A move's merit is mostly in whether it and the next few were safe."""
    gae_lambda: float = 0.5
    entropy: float = 0.03
    width: int = 24
    layers: int = 8
    progress_price: float = 0.02
    """For opening the whole board, where a mine costs 1. More would pay for gambling on large openings."""
    curriculum: bool = True
    """Whether to practise on a small board in place of a large one. Its moves teach more, and cost less."""

    def default_steps(self, setup: Setup) -> int:
        return 2_000_000

    def network(self, setup: Setup) -> nn.Module:
        return CellNetwork(self.width, self.layers)

    def prices(self) -> dict[str, float]:
        return {"reward_progress": self.progress_price, "reward_win": 0, "reward_loss": -1}

    def practice(self, setup: Setup) -> dict[str, int]:
        rows, cols, mines, tasks = (setup.env_kwargs[key] for key in ("rows", "cols", "mines", "num_tasks"))
        if not self.curriculum or tasks or min(rows, cols) < 1.5 * PRACTICE_SIDE:
            return {}
        as_dense = int(mines * PRACTICE_SIDE**2 / (rows * cols) + 0.5)
        return {"rows": PRACTICE_SIDE, "cols": PRACTICE_SIDE, "mines": min(max(as_dense, 1), 72)}

    def shipped(self, setup: Setup) -> str:
        is_beginner = [setup.env_kwargs[key] for key in ("rows", "cols", "mines")] == [9, 9, 10]
        return "minesweeper-ppo" if is_beginner else "expert-ppo"


class CellNetwork(nn.Module):
    """A logit for each hidden cell, the value, and each cell's logit of being safe.

    The rules speak only of sums over a cell's neighbours, so a layer sees just the cell and the sum of its
    3 x 3 square. That is the same on a turned or mirrored board, and far cheaper than a full convolution.
    """

    def __init__(self, width: int, layers: int) -> None:
        super().__init__()
        self.embed = nn.Linear(HIDDEN + 1, width, bias=False)
        nn.init.normal_(self.embed.weight, std=0.7)
        self.own = nn.ModuleList(nn.Linear(width, width) for _ in range(layers))
        self.around = nn.ModuleList(nn.Linear(width, width, bias=False) for _ in range(layers))
        self.whole = nn.Sequential(nn.Linear(width, width), nn.ReLU(), nn.Linear(width, width))
        self.last = nn.Linear(width, width)
        self.logit, self.critic, self.safety = (head(2 * width, 1) for _ in range(3))

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor, Tensor]:
        batch, _, rows, cols = planes.shape
        down, across = _band(rows, planes.device) / 2, _band(cols, planes.device) / 2
        # In the order (rows, cols, batch, width), the squares' sums are two matrix products.
        features = self.embed(planes[:, : HIDDEN + 1].permute(2, 3, 0, 1).flatten(0, 2).float())
        for own, around in zip(self.own, self.around, strict=True):
            if own is self.own[-1]:  # the board's mean, from which to judge how many mines are left
                cells = features.view(rows * cols, batch, -1)
                features = (cells + self.whole(cells.mean(0))).flatten(0, 1)
            sums = across @ (down @ features.view(rows, -1)).view(rows, cols, -1)
            features = features + own(features).addmm_(sums.view_as(features), around.weight.T).relu_()
        # The heads get both signs of each unit. With a plain ReLU, long runs switch nearly all off for good.
        units = self.last(features)
        cells = torch.cat([units, -units], 1).relu_().view(rows * cols, batch, -1)
        # With a ceiling on the logits, safe cells tie without effort, and the surest of them is the best.
        logits = 3 * logsigmoid(4 * self.logit(cells)[..., 0].T)
        safety = 4 * self.safety(cells)[..., 0].T.reshape(batch, rows, cols)
        return logits.masked_fill(planes[:, HIDDEN].flatten(1) == 0, -1e4), self.critic(cells.mean(0)), safety


def _square_sums(boards: Tensor) -> Tensor:
    return _band(boards.shape[1], boards.device) @ boards @ _band(boards.shape[2], boards.device)


def _band(size: int, device: torch.device) -> Tensor:
    """The matrix that sums each three neighbours along one side of the board."""
    return torch.ones(size, size, device=device).triu(-1).tril(1)
