"""One fully convolutional network for every Minesweeper board, taught exact probabilities in self-play.

The solver only writes the labels. The trained network plays alone.

    python -m agents.minesweeper_cnn
"""

import itertools
from dataclasses import dataclass
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
import tyro
from torch import Tensor, nn
from torch.nn.functional import binary_cross_entropy_with_logits, max_pool2d
from torch.utils.tensorboard import SummaryWriter
from tqdm import trange

from agents.muon import Muon
from agents.runs import WEIGHTS, Run, RunArgs, read_weights
from arcade_envs import ENV_IDS
from arcade_envs.agent import Policy, Setup
from arcade_envs.minesweeper import TooTangledError, mine_probabilities
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.sb3.network import BoardNetwork

BOARDS = ((9, 9, 10), (12, 16, 40), (16, 16, 40), (8, 10, 16), (16, 30, 99))
"""Rows, columns and mines, taken in turn. Small boards at the expert density teach its logic cheaply."""
OPENING_BONUS = 0.4
"""The share of its risk that is forgiven a cell sure to open an area. This is what prefers corners."""
SURE, MOVES_A_LESSON = 0.01, 16
"""Self-play opens up to so many cells below this risk at once, so that each lesson is a new position."""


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
    """Games a board in the closing evaluation."""


class Network(nn.Module):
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
    obs_type = "grid"

    def __init__(self, network: Network, mines: int) -> None:
        self.network, self.mines = network.cpu().eval(), mines

    @torch.no_grad()
    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        rows_at_once = max(1, 8_000 // observations[0].size)  # small enough for the processor's cache
        parts = torch.as_tensor(observations).split(rows_at_once)
        return torch.cat(
            [rank_cells(self.network(part, self.mines), part).argmin(1) for part in parts]
        ).numpy()


def load(setup: Setup, weights: Path = WEIGHTS / "minesweeper_cnn.safetensors") -> Policy:
    tensors, record = read_weights(weights)
    network = Network(record["settings"]["channels"], record["settings"]["blocks"])
    network.load_state_dict(tensors)
    return Player(network, setup.env_kwargs["mines"])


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
        by_chance = nn.functional.avg_pool2d((1 - risk).log(), 3, 1, 1, divisor_override=1).exp()
        return risk, torch.where(before_first_click, by_chance, 1 - max_pool2d(layouts, 3, 1, 1))

    def play(self, ranks: Tensor) -> np.ndarray:
        """Reveal each game's best cell and its sure ones. Returns whether each game that ended was won."""
        badness, cells = ranks.cpu().topk(MOVES_A_LESSON, largest=False)
        for actions in torch.where(badness < SURE, cells, cells[:, :1]).T.numpy():
            _, _, ended, _, info = self.envs.step(actions)  # a cell that is open already changes nothing
        self.grids, _ = self.envs.reset(options={"reset_mask": ended})
        return info["is_success"][ended]


def train(args: Args) -> Run:
    run = Run("minesweeper_cnn", args)
    device = run.device
    torch.manual_seed(args.seed)
    network = Network(args.channels, args.blocks).to(device)
    optimizer = Muon(network.parameters(), args.learning_rate)
    checkpoint, done = run.folder / "checkpoint.pt", 0
    if checkpoint.exists():
        saved = torch.load(checkpoint, device)
        network.load_state_dict(saved["network"])
        optimizer.load_state_dict(saved["optimizer"])
        done = saved["updates"]

    seeds = itertools.count(run.training_seed(done), args.batch_cells)
    tables = [SelfPlay(*board, args.batch_cells, next(seeds)) for board in BOARDS]
    results: list[list[bool]] = [[] for _ in BOARDS]
    with SummaryWriter(run.folder, purge_step=done) as log:
        for update in trange(done + 1, args.updates + 1, initial=done, total=args.updates):
            turn = update % len(BOARDS)
            table = tables[turn]
            grids = torch.as_tensor(table.grids, device=device)
            risk, opening = table.labels()
            logits = network(grids, table.mines)
            losses = binary_cross_entropy_with_logits(
                logits, torch.stack([risk, risk, opening]).to(device), reduction="none"
            )
            loss = (losses[0] * 0.3 + losses[1] + losses[2] * 0.1)[grids == HIDDEN].sum() / args.batch_cells

            for group in optimizer.param_groups:
                group["lr"] = args.learning_rate * min(update / 50, 1, 1.5 * (1 - update / args.updates))
            optimizer.zero_grad()
            loss.backward()
            optimizer.step()

            results[turn].extend(table.play(rank_cells(logits, grids)))
            if len(results[turn]) >= 500:
                log.add_scalar("win_rate/{}x{}x{}".format(*BOARDS[turn]), np.mean(results[turn]), update)
                results[turn].clear()
            if run.checkpoint_is_due or update == args.updates:
                state = {
                    "network": network.state_dict(),
                    "optimizer": optimizer.state_dict(),
                    "updates": update,
                }
                run.save_checkpoint(checkpoint, partial(torch.save, state))
    run.save_weights(network)
    return run


if __name__ == "__main__":
    arguments = tyro.cli(Args, description=__doc__)
    finished = train(arguments)
    for board in ("minesweeper", "intermediate", "expert"):
        finished.evaluate(board, load, arguments.episodes)
