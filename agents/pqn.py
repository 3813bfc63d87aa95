"""PQN (Gallici et al., 2024) in plain Torch, on either game.

It is Q-learning with no replay buffer and no target network. A large batch of games keeps the data varied,
and layer normalisation keeps the values stable.

python -m agents.pqn --env breakout --folder runs/pqn
arcade-envs bench breakout --agent runs/pqn/agent.py:load
"""

import argparse
import shutil
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from llvmlite.binding import get_host_cpu_features
from torch import Tensor, nn
from torch.utils.tensorboard import SummaryWriter

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.suite import PROBLEMS, evaluate


@dataclass(frozen=True)
class Settings:
    rollout: int  # steps of each game between updates
    minibatch: int
    learning_rate: float  # it falls evenly to 0
    discount: float
    trace: float  # the lambda of Q(lambda)
    exploration: float  # the share of random actions falls from 1 to this, in the first tenth of the run


BREAKOUT = Settings(rollout=16, minibatch=256, learning_rate=2e-3, discount=0.97, trace=0.8, exploration=0.05)
# A move's merit in Minesweeper is nearly all in whether it was safe, so the discount is low.
MINESWEEPER = Settings(rollout=4, minibatch=128, learning_rate=5e-3, discount=0.1, trace=0, exploration=0.15)
SETTINGS = {"centred": BREAKOUT, "pixels": BREAKOUT, "planes": MINESWEEPER}
GAMES = 128
CHECKPOINTS = 5
HIDDEN_PLANE = 9
HAS_BFLOAT16 = bool(get_host_cpu_features().get("avx512bf16"))  # without it, that type is slower


class SymmetricConv(nn.Conv2d):
    """Minesweeper's rules are the same on a turned or mirrored board, and so is this kernel."""

    def forward(self, features: Tensor) -> Tensor:
        kernel = self.weight + self.weight.mT
        kernel = kernel + kernel.flip(2)
        kernel = kernel + kernel.flip(3)
        return nn.functional.conv2d(features, kernel / 4, self.bias, padding=1)


class BoardNetwork(nn.Module):
    """A value for each cell of a board of any size. The mask gives open cells minus infinity."""

    def __init__(self, width: int = 32, depth: int = 3) -> None:
        super().__init__()
        self.stem = SymmetricConv(HIDDEN_PLANE + 1, width, 3)
        self.layers = nn.ModuleList(SymmetricConv(width, width, 3) for _ in range(depth))
        self.head = nn.Sequential(nn.LayerNorm(width), nn.ReLU(), nn.Linear(width, 1))

    def forward(self, planes: Tensor) -> Tensor:
        with torch.autocast("cpu", torch.bfloat16, enabled=HAS_BFLOAT16):
            features = self.stem(planes.to(torch.float32, memory_format=torch.channels_last))
            for layer in self.layers:
                features = features + layer(features.relu())
        values = self.head(features.float().permute(0, 2, 3, 1)).flatten(1)
        return values.masked_fill(planes[:, HIDDEN_PLANE].flatten(1) == 0, -torch.inf)


def dense_network(inputs: int, width: int = 64) -> nn.Module:
    """A value for each of Breakout's four actions."""
    return nn.Sequential(
        *(nn.Linear(inputs, width), nn.LayerNorm(width), nn.ReLU()),
        *(nn.Linear(width, width), nn.LayerNorm(width), nn.ReLU()),
        nn.Linear(width, 4),
    )


def bilinear(before: int, after: int) -> np.ndarray:
    """The matrix that shares each of `before` pixels between the nearest two of `after`."""
    distances = np.linspace(0, after - 1, before)[:, None] - np.arange(after)
    return np.maximum(1 - abs(distances), 0).astype(np.float32)


DOWN, ACROSS = bilinear(76, 12).T / 340, bilinear(84, 8)  # 340 gives the ball a weight of about 2
DIM = np.full((76, 84), 180, np.uint8)  # no brick is brighter


def shrink(stacks: np.ndarray) -> np.ndarray:
    """The bright parts of the newest frame, and their change, as 12 x 8 pixels each.

    The ball's exact place survives in the shares of the four pixels around it. So a dense network does here,
    at a small part of the cost of convolutions. It does not see the bricks.
    """
    small = np.empty((len(stacks), 2, 12, 8), np.float32)
    for start in range(0, len(stacks), 8):  # few enough for the processor's cache
        frames = stacks[start : start + 8, -2:, 8:]  # without the bar of lives
        lines = (np.maximum(frames, DIM) - DIM).reshape(-1, 84).astype(np.float32)
        small[start : start + 8] = DOWN @ (lines @ ACROSS).reshape(-1, 2, 76, 8)
    small[:, 0] = 3 * (small[:, 1] - small[:, 0])
    return small.reshape(len(stacks), -1)


def prepare(observations: np.ndarray, obs_type: str) -> Tensor:
    return torch.tensor(shrink(observations) if obs_type == "pixels" else observations)


class Player:
    """A Q-network that takes its best action, as `evaluate`, `bench` and `watch` want it."""

    def __init__(self, obs_type: str, inputs: int) -> None:
        self.obs_type, self.frame_stack = obs_type, 2 if obs_type == "pixels" else 1
        self.network = BoardNetwork() if obs_type == "planes" else dense_network(inputs)

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.network(prepare(observations, self.obs_type)).argmax(1).numpy()


def lambda_returns(
    rewards: Tensor, goes_on: Tensor, best_next: Tensor, discount: float, trace: float
) -> Tensor:
    """The targets of Q(lambda), from arrays of (steps, games). `best_next` is the value after each step."""
    targets, later = torch.empty_like(rewards), best_next[-1]
    for t in reversed(range(len(rewards))):
        targets[t] = later = rewards[t] + discount * goes_on[t] * best_next[t].lerp(later, trace)
    return targets


def train(args: argparse.Namespace, env_id: str, env_kwargs: dict[str, Any], log: SummaryWriter) -> None:
    settings = SETTINGS[args.obs]
    batch = GAMES * settings.rollout
    updates = args.steps // batch
    checkpoints = {updates * part // CHECKPOINTS for part in range(1, CHECKPOINTS + 1)}

    # In same-step mode a finished game starts again at once, so every step is a real move.
    envs = gym.make_vec(env_id, GAMES, autoreset_mode="SameStep", copy=False, **env_kwargs)
    seen = prepare(envs.reset(seed=args.seed)[0], args.obs)
    torch.manual_seed(args.seed)
    player = Player(args.obs, seen.shape[1])
    network = player.network
    optimiser = torch.optim.Adam(network.parameters(), betas=(0.9, 0.99), fused=True)
    values = network(seen).detach()

    for update in range(1, updates + 1):
        progress = (update - 1) / updates
        epsilon = max(settings.exploration, 1 - 10 * progress)
        optimiser.param_groups[0]["lr"] = settings.learning_rate * (1 - progress)

        # Play.
        played = []
        for _ in range(settings.rollout):
            any_allowed = torch.rand_like(values).masked_fill(values.isinf(), -1).argmax(1)
            actions = torch.where(torch.rand(len(seen)) < epsilon, any_allowed, values.argmax(1))
            observations, reward, terminated, truncated, _ = envs.step(actions.numpy())
            before, seen = seen, prepare(observations, args.obs)
            with torch.no_grad():
                values = network(seen)
            going = torch.tensor(~(terminated | truncated))  # a time limit is rare, and counts as an end
            played.append((before, actions, torch.tensor(reward, dtype=torch.float32), going, values.amax(1)))
        inputs, actions, rewards, goes_on, best_next = map(torch.stack, zip(*played, strict=True))

        # Learn. A fresh step costs next to nothing, so none is used twice.
        capped = rewards.clamp(max=0.02)  # a hit in Breakout. More would pay Minesweeper's player to gamble
        targets = lambda_returns(capped, goes_on, best_next, settings.discount, settings.trace).flatten()
        inputs, actions = inputs.flatten(0, 1), actions.flatten()
        for rows in torch.randperm(batch).split(settings.minibatch):
            chosen = network(inputs[rows]).gather(1, actions[rows, None])[:, 0]
            loss = nn.functional.mse_loss(chosen, targets[rows])
            optimiser.zero_grad()
            loss.backward()
            optimiser.step()

        # Report.
        steps = update * batch
        log.add_scalar("train/loss", loss.item(), steps)
        log.add_scalar("train/reward_per_step", rewards.mean().item(), steps)
        if update in checkpoints:
            stored = {"obs_type": args.obs, "inputs": seen.shape[1], "weights": network.state_dict()}
            torch.save(stored, args.folder / "network.pt")
            line = f"{steps:,} steps"
            if args.problem:
                score = evaluate(
                    args.problem, player, method="PQN", seed=args.seed, steps=steps, folder=args.folder
                )
                log.add_scalar("test/score", score, steps)
                line += f": {score:,.3f} in the test games"
            print(line, flush=True)


def load(setup: Setup) -> Player:
    """A run's folder holds a copy of this script, `agent.py`, which plays the weights beside it."""
    stored = torch.load(Path(__file__).with_name("network.pt"), weights_only=True)
    player = Player(stored["obs_type"], stored["inputs"])
    player.network.load_state_dict(stored["weights"])
    return player


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--env", choices=list(ENV_IDS), help="default: breakout")
    parser.add_argument("--obs", choices=["centred", "pixels"], help="of Breakout; default: centred")
    parser.add_argument("--problem", choices=list(PROBLEMS), help="of the suite")
    parser.add_argument("--steps", type=int, help="the budget; default: the problem's, or 1,000,000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    args = parser.parse_args(argv)

    if problem := PROBLEMS.get(args.problem):
        if args.env or args.obs:
            parser.error("--problem fixes --env and --obs")
        env_id, env_kwargs = problem.env_id, problem.train_kwargs
    else:
        env_id = ENV_IDS[args.env or "breakout"]
        if args.obs and "Minesweeper" in env_id:
            parser.error("--obs is for Breakout")
        env_kwargs = {"obs_type": "pixels", "frame_stack": 2} if args.obs == "pixels" else {}
    args.obs = Setup.of(env_id, **env_kwargs).env_kwargs["obs_type"]
    settings = SETTINGS[args.obs]
    budget = problem.steps if problem else 1_000_000
    args.steps = budget if args.steps is None else args.steps
    name = args.problem or f"{args.env or 'breakout'}-{args.obs}"
    args.folder = args.folder or Path(f"runs/pqn-{name}-seed{args.seed}")
    if args.steps < GAMES * settings.rollout:
        parser.error(f"--steps must be at least {GAMES * settings.rollout:,}, for one update")
    if problem and args.steps > budget:
        parser.error(f"--steps is above the budget of {args.problem}, which is {budget:,}")
    if not 0 <= args.seed < 2**32:
        parser.error("--seed must be from 0 to 2**32 - 1")
    if args.folder.is_file() or any(args.folder.glob("*")):
        parser.error(f"{args.folder} is in use; name a new or empty --folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, args.folder / "agent.py")
    with SummaryWriter(args.folder) as log:
        train(args, env_id, env_kwargs, log)
    print(f"Try: arcade-envs bench {env_id} --agent {args.folder / 'agent.py'}:load")


if __name__ == "__main__":
    main()
