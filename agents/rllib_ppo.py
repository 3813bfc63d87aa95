"""PPO on Ray RLlib, on this machine or on a cluster whose nodes all have arcade_envs.

python -m agents.rllib_ppo --game minesweeper --folder runs/rllib
arcade-envs bench minesweeper --agent runs/rllib/agent.py:load
"""

import argparse
import os
import shutil
import site
import tempfile
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any
from unittest.mock import patch

import gymnasium as gym
import numpy as np
import ray
import torch
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from tensorboardX import SummaryWriter
from torch import Tensor, nn

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup

GAMES = 32  # of each runner
ROLLOUT = {"minesweeper": 16, "breakout": 32}  # steps of each game between updates
HIDDEN_PLANE = 9


class BoardNetwork(nn.Module):
    """Convolutions, with open cells masked. RLlib has no default for planes of this shape."""

    obs_type = "planes"

    def __init__(self, width: int = 32) -> None:
        super().__init__()
        self.stem = nn.Conv2d(HIDDEN_PLANE + 1, width, 3, padding=1)
        self.layers = nn.ModuleList(nn.Conv2d(width, width, 3, padding=1) for _ in range(2))
        self.logit, self.value = nn.Conv2d(width, 1, 1), nn.Linear(width, 1)

    def forward(self, planes: Tensor) -> tuple[Tensor, Tensor]:
        features = self.stem(3 * planes.float()).relu()
        for layer in self.layers:
            features = features + layer(features).relu()
        logits = self.logit(features)[:, 0].masked_fill(planes[:, HIDDEN_PLANE] == 0, -1e4)
        return logits.flatten(1), self.value(features.mean((2, 3)))[:, 0]


class DenseNetwork(nn.Module):
    obs_type = "centred"

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(58, width), nn.Tanh(), nn.Linear(width, width), nn.Tanh())
        self.logits, self.value = nn.Linear(width, 4), nn.Linear(width, 1)

    def forward(self, observations: Tensor) -> tuple[Tensor, Tensor]:
        features = self.layers(observations)
        return self.logits(features), self.value(features)[:, 0]


class Module(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.network = BoardNetwork() if len(self.observation_space.shape) == 3 else DenseNetwork()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        logits, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        return self.network(batch[Columns.OBS])[1] if embeddings is None else embeddings


def train(args: argparse.Namespace) -> None:
    env_id = f"arcade_envs:{ENV_IDS[args.game]}"  # the prefix makes each runner import the package
    register_env("arcade", lambda _: gym.make(env_id))
    batch = args.runners * GAMES * ROLLOUT[args.game]
    algorithm = (
        PPOConfig()
        .environment("arcade")
        .env_runners(num_env_runners=args.runners, num_envs_per_env_runner=GAMES, sample_timeout_s=600)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=Module))
        .training(
            train_batch_size_per_learner=batch,
            minibatch_size=batch // 8,
            num_epochs=2 if args.game == "minesweeper" else 4,
            lr=3e-3,
            gamma=0.1 if args.game == "minesweeper" else 0.95,  # a move's merit is whether it was safe
            lambda_=0.9,
            entropy_coeff=0.02,
            clip_param=0.3,
            use_kl_loss=False,
            grad_clip=0.5,
        )
        .debugging(seed=args.seed)
        .build_algo()
    )
    steps = 0
    with SummaryWriter(str(args.folder)) as log:
        while steps + most_steps_of_an_update(args) <= args.steps:
            played = algorithm.train()["env_runners"]
            steps = int(played["num_env_steps_sampled_lifetime"])
            line = f"{steps:,} steps"
            if np.isfinite(mean_return := played.get("episode_return_mean", np.nan)):  # once a game has ended
                log.add_scalar("train/return", mean_return, steps)
                line += f": a game returns {mean_return:.2f}"
            print(line, flush=True)
    algorithm.save_to_path(args.folder.resolve() / "checkpoint")
    torch.save(algorithm.get_module().network.state_dict(), args.folder / "network.pt")
    algorithm.stop()


def most_steps_of_an_update(args: argparse.Namespace) -> int:
    """A runner goes on until it has its share, so its last step may take it beyond."""
    return args.runners * GAMES * (ROLLOUT[args.game] + 1)


@contextmanager
def local_ray(cpus: int) -> Iterator[None]:
    """Ray on this machine, without its requests to the clouds' metadata addresses.

    Even with its statistics off, Ray asks those where it runs, unless the home folder has a cluster's file.
    It also asks them about any TPU that it finds.
    """
    with tempfile.TemporaryDirectory() as home:
        Path(home, "ray_bootstrap_config.yaml").write_text("{}", encoding="utf-8")
        moved = {"HOME": home, "USERPROFILE": home, "PYTHONUSERBASE": site.getuserbase()}
        with (
            patch.dict(os.environ, moved, RAY_USAGE_STATS_ENABLED="0"),
            ray.init("local", num_cpus=cpus, resources={"TPU": 0}, include_dashboard=False),
        ):
            yield


class Player:
    """Plays the highest logit."""

    def __init__(self, network: BoardNetwork | DenseNetwork) -> None:
        self.network, self.obs_type = network, network.obs_type

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.network(torch.tensor(observations))[0].argmax(1).numpy()


def load(setup: Setup) -> Player:
    """A run's folder holds a copy of this script, `agent.py`, which plays the weights beside it."""
    weights = torch.load(Path(__file__).with_name("network.pt"), weights_only=True)
    network = BoardNetwork() if "stem.weight" in weights else DenseNetwork()
    network.load_state_dict(weights)
    return Player(network)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--game", choices=list(ROLLOUT), default="minesweeper")
    parser.add_argument("--steps", type=int, default=100_000, help="the budget")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    parser.add_argument("--runners", type=int, default=2, help="processes that play the games")
    parser.add_argument("--address", default="local", help="a cluster's HOST:PORT, or auto")
    args = parser.parse_args(argv)

    args.folder = args.folder or Path(f"runs/rllib-{args.game}-seed{args.seed}")
    if args.runners < 1 or args.seed < 0:
        parser.error("--runners must be at least 1, and --seed at least 0")
    if args.steps < most_steps_of_an_update(args):
        parser.error(f"--steps must be at least {most_steps_of_an_update(args):,}, for one update")
    if args.folder.is_file() or any(args.folder.glob("*")):
        parser.error(f"{args.folder} is in use; name a new or empty --folder")
    with local_ray(args.runners + 1) if args.address == "local" else ray.init(args.address):
        args.folder.mkdir(parents=True, exist_ok=True)
        shutil.copy(__file__, args.folder / "agent.py")
        train(args)
    print(f"Try: arcade-envs bench {args.game} --agent {args.folder / 'agent.py'}:load")


if __name__ == "__main__":
    main()
