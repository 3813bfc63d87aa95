"""The recipe `ppo` on Minesweeper: PPO that tries many moves from each position.

A look at the board costs a thousand times as much as a move, and one move tells only whether one cell was
safe. So each look samples many moves and plays each in a copy of the game (the "vine" of TRPO). Their mean
reward is the baseline, so there is no critic. A step is one position.
"""

from dataclasses import dataclass
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np
import torch
from torch import Tensor, nn
from torch.nn.functional import logsigmoid

from arcade_envs.agent import Policy, Setup
from arcade_envs.baselines.learner import TorchLearner
from arcade_envs.baselines.muon import Muon
from arcade_envs.baselines.networks import BestAction, head
from arcade_envs.baselines.recipe import Recipe, Tensors, count_from
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.random import derive_seed

SMALL_BOARDS = ((9, 9, 10), (8, 10, 16), (12, 16, 40), (16, 16, 40))
"""The curriculum's rows, columns and mines. Small boards at the expert density teach its logic cheaply."""
CLIP = 0.2
CELLS_A_MOVE, NEAR_BEST = 40, 0.3
"""After a look, a game plays one move per so many cells, of those whose logit is so near the best."""


@dataclass
class BoardPPO(Recipe):
    sees = "the planes, with open cells masked"
    obs_type, decides = "planes", ("reward_*", "moves", "max_steps", "max_episode_steps")
    threads = 1  # more gain little on a network this small, and stall each other on a busy machine

    batch_cells: int = 4_000
    """Cells in a minibatch, whatever the size of its boards."""
    minibatches: int = 4
    tries: int = count_from(2, default=80)
    """Moves tried from each position."""
    learning_rate: float = 6e-3
    entropy: float = 0.1
    """High, so that the policy keeps trying the cells that it is unsure of. It falls to `last_entropy`."""
    last_entropy: float = 0.06
    opening_bonus: float = 0.06
    """The reward for opening a game's first area. At the first click it is 1, as much as a mine costs."""
    width: int = 32
    layers: int = 8
    curriculum: bool = True
    """Whether a large board takes turns with smaller ones, which join one by one."""

    def default_steps(self, setup: Setup) -> int:
        return 350_000

    def learner(self, setup: Setup, device: torch.device) -> "VineLearner":
        return VineLearner(self, setup, device)

    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        network = CellNetwork(self.width, self.layers)
        network.load_state_dict(tensors)
        return BestAction(network, "planes")

    @classmethod
    def shipped(cls, setup: Setup) -> str:
        is_beginner = tuple(setup.env_kwargs[key] for key in ("rows", "cols", "mines")) == SMALL_BOARDS[0]
        return "minesweeper-ppo" if is_beginner else "expert-ppo"


class VineLearner(TorchLearner):
    def __init__(self, recipe: BoardPPO, setup: Setup, device: torch.device) -> None:
        network = CellNetwork(recipe.width, recipe.layers).to(device)
        super().__init__(network, Muon(network.parameters(), lr=0))
        rules = setup.env_kwargs
        own = rules["rows"], rules["cols"], rules["mines"]
        smaller = [board for board in SMALL_BOARDS if 1.5 * board[0] * board[1] <= own[0] * own[1]]
        self.tables = [Table(recipe, setup, *board) for board in [*smaller * recipe.curriculum, own]]
        self.recipe, self.turn = recipe, 0

    def start(self, seed: int) -> None:
        for number, table in enumerate(self.tables):
            table.planes, _ = table.envs.reset(seed=derive_seed(seed, number))

    def update(self, progress: float) -> None:
        recipe, self.turn = self.recipe, self.turn + 1
        joined = self.tables[: 1 + int(3 * progress * len(self.tables))]
        table = joined[self.turn % len(joined)]
        planes = torch.as_tensor(table.planes[: self.budget - self.steps], device=self.device)
        minibatches = torch.arange(len(planes)).chunk(recipe.minibatches)
        with torch.no_grad():
            before = torch.cat([self.network(planes[rows])[0] for rows in minibatches]).log_softmax(1)
        moves = before.exp().multinomial(recipe.tries, replacement=True)
        rewards = torch.as_tensor(table.try_moves(moves.cpu().numpy()), device=self.device)
        advantages = rewards - rewards.mean(1, keepdim=True)

        entropy_weight = recipe.entropy + (recipe.last_entropy - recipe.entropy) * progress
        for rows in minibatches:
            log_odds = self.network(planes[rows])[0].log_softmax(1)
            ratios, advantage = (log_odds - before[rows]).gather(1, moves[rows]).exp(), advantages[rows]
            gain = torch.minimum(ratios * advantage, ratios.clamp(1 - CLIP, 1 + CLIP) * advantage).mean()
            entropy = -(log_odds.exp() * log_odds).sum(1).mean()
            self.descend(
                -gain - entropy_weight * entropy, recipe.learning_rate * min(1, 1.5 * (1 - progress))
            )
        self.steps += len(planes)
        self.game_steps += moves.numel()
        if self.steps < self.budget:
            self.game_steps += table.play(before.cpu())


class Table:
    """A batch of games on one kind of board."""

    planes: np.ndarray

    def __init__(self, recipe: BoardPPO, setup: Setup, rows: int, cols: int, mines: int) -> None:
        self.opening_bonus = recipe.opening_bonus
        count = recipe.minibatches * max(1, recipe.batch_cells // (rows * cols))
        rules = {**setup.env_kwargs, "rows": rows, "cols": cols, "mines": mines}
        rules |= {"moves": "reveal", "max_steps": None}
        self.envs: Any = gym.make_vec(setup.env_id, count, autoreset_mode="Disabled", **rules)

    def try_moves(self, moves: np.ndarray) -> np.ndarray:
        """The reward of each of each game's moves. The games stay as they are."""
        slots, actions = np.arange(len(moves)).repeat(moves.shape[1]), moves.ravel()
        copies = self.envs.game.select(slots)
        out = copies.new_output()
        copies.prepare(actions)
        copies.step(actions, False, out)
        opened = out.observation[:, 0].reshape(len(actions), -1)[np.arange(len(actions)), actions]
        bonus = np.where(self._untouched(), 1, self.opening_bonus * ~self.planes[:, 0].any((1, 2)))[slots]
        rewards = bonus * opened - (out.terminated & ~out.info.is_success)
        return rewards.reshape(moves.shape).astype(np.float32)

    def play(self, log_odds: Tensor) -> int:
        """Several moves, so that the next position is a new one. Returns the steps that the games took."""
        best, cells = log_odds.topk(max(1, log_odds.shape[1] // CELLS_A_MOVE))
        wanted = (best > best[:, :1] - NEAR_BEST) & torch.as_tensor(~self._untouched())[:, None]
        self.planes, _, game_steps = take_turn(self.envs, cells.numpy(), wanted.numpy())
        return game_steps

    def _untouched(self) -> np.ndarray:
        return np.asarray(self.planes[:, HIDDEN].all((1, 2)))


class Turn(NamedTuple):
    observations: np.ndarray
    ended: np.ndarray
    game_steps: int


def take_turn(envs: Any, cells: np.ndarray, wanted: np.ndarray) -> Turn:
    """Reveal each game's first cell and its other wanted ones, then restart the games that ended.

    Both arrays are (games, moves). The batch has no autoreset.
    """
    ended, game_steps = np.zeros(len(cells), bool), 0
    for actions in np.where(wanted, cells, cells[:, :1]).T:
        game_steps += int((~ended).sum())
        _, _, ended, _, _ = envs.step(actions)  # a cell that is open already changes nothing
    observations, _ = envs.reset(options={"reset_mask": ended})
    return Turn(observations, ended, game_steps)


class CellNetwork(nn.Module):
    """A logit for each hidden cell. Its weights fit a board of any size.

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
        self.last, self.logit = nn.Linear(width, width), head(width, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor]:
        batch, _, rows, cols = planes.shape
        down, across = _band(rows, planes.device), _band(cols, planes.device)
        # In the order (rows, cols, batch, width), the squares' sums are two matrix products.
        features = self.embed(planes[:, : HIDDEN + 1].permute(2, 3, 0, 1).flatten(0, 2).float())
        for own, around in zip(self.own, self.around, strict=True):
            if own is self.own[-1]:  # the board's mean, from which to judge how many mines are left
                cells = features.view(rows * cols, batch, -1)
                features = (cells + self.whole(cells.mean(0))).flatten(0, 1)
            sums = across @ (down @ features.view(rows, -1)).view(rows, cols, -1)
            features = features + own(features).addmm_(sums.view_as(features), around.weight.T).relu_()
        # With a ceiling on the logits, safe cells tie without effort, and the surest of them is the best.
        logits = 3 * logsigmoid(4 * self.logit(self.last(features).relu_())).view(-1, batch).T
        return (logits.masked_fill(planes[:, HIDDEN].flatten(1) == 0, -1e4),)


def _band(size: int, device: torch.device) -> Tensor:
    """The matrix that sums each three neighbours along one side of the board, halved."""
    return torch.full((size, size), 0.5, device=device).triu(-1).tril(1)
