"""PPO on Ray RLlib, on this machine or on a cluster whose nodes all have arcade_envs.

python -m agents.rllib_ppo --game minesweeper
"""

import os
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Literal

import gymnasium as gym
import numpy as np
import ray
import torch
import tyro
from ray.rllib.algorithms.ppo import PPOConfig
from ray.rllib.core.columns import Columns
from ray.rllib.core.rl_module.apis import ValueFunctionAPI
from ray.rllib.core.rl_module.rl_module import RLModuleSpec
from ray.rllib.core.rl_module.torch import TorchRLModule
from ray.tune import register_env
from torch import Tensor, nn

from arcade_envs import ENV_IDS
from arcade_envs.bench import Agent, bench

HIDDEN_PLANE = 9
BATCH = {"minesweeper": 1024, "breakout": 4096}


@dataclass
class Args:
    game: Literal["minesweeper", "breakout"] = "minesweeper"
    steps: int = 100_000
    runners: int = 2
    """Processes that play the games."""
    address: str = "local"
    """A Ray cluster's HOST:PORT, or auto. By default, Ray starts on this machine."""
    seed: int = 0
    folder: Path | None = None
    """Where the checkpoint goes. By default, under runs/."""
    episodes: int = 200
    """Games in the closing evaluation."""
    json: Path | None = None
    """A file for the evaluation's report."""


class BoardNetwork(nn.Module):
    """Convolutions, with open cells masked. RLlib has no default for planes of this shape."""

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


class StateNetwork(nn.Module):
    """Reads the first five values of Breakout's state: the paddle, and the ball's place and velocity."""

    def __init__(self, width: int = 64) -> None:
        super().__init__()
        self.layers = nn.Sequential(nn.Linear(5, width), nn.ReLU(), nn.Linear(width, width), nn.ReLU())
        self.logits, self.value = nn.Linear(width, 4), nn.Linear(width, 1)

    def forward(self, state: Tensor) -> tuple[Tensor, Tensor]:
        centre, scale = state.new_tensor([[0.23, 0.23, 0.45, 0, 0], [16, 16, 8, 4, 4]])
        features = self.layers((state[:, :5] - centre) * scale)
        return self.logits(features) / 4, self.value(features)[:, 0]


class Module(TorchRLModule, ValueFunctionAPI):
    def setup(self) -> None:
        self.network = BoardNetwork() if len(self.observation_space.shape) == 3 else StateNetwork()

    def _forward(self, batch: dict[str, Any], **_: Any) -> dict[str, Any]:
        logits, values = self.network(batch[Columns.OBS])
        return {Columns.ACTION_DIST_INPUTS: logits, Columns.EMBEDDINGS: values}

    def compute_values(self, batch: dict[str, Any], embeddings: Tensor | None = None) -> Tensor:
        return self.network(batch[Columns.OBS])[1] if embeddings is None else embeddings


class OneBall(gym.Wrapper):
    """Pays 0.1 for a hit, whatever its points, and charges 1 for losing the game's only ball."""

    def step(self, action: int) -> tuple[Any, float, bool, bool, dict[str, Any]]:
        observation, points, lost, truncated, info = super().step(action)
        return observation, 0.1 * (float(points) > 0) - lost, lost, truncated, info


def make_env(config: dict[str, Any]) -> gym.Env:
    env_id = f"arcade_envs:{ENV_IDS[config['game']]}"  # the prefix makes each runner import the package
    if config["game"] == "breakout":
        return OneBall(gym.make(env_id, lives=1))
    return gym.make(env_id, reward_progress=0, reward_win=0)


class Player:
    """Plays the highest logit."""

    def __init__(self, network: nn.Module) -> None:
        self.network, self.obs_type = network, "planes" if isinstance(network, BoardNetwork) else "state"

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        with torch.no_grad():
            return self.network(torch.as_tensor(observations))[0].argmax(1).numpy()


def train(args: Args) -> nn.Module:
    register_env("arcade", make_env)
    config = (
        PPOConfig()
        .environment("arcade", env_config={"game": args.game})
        .env_runners(num_env_runners=args.runners, num_envs_per_env_runner=32, sample_timeout_s=600)
        .rl_module(rl_module_spec=RLModuleSpec(module_class=Module))
        .training(
            train_batch_size_per_learner=BATCH[args.game],
            minibatch_size=BATCH[args.game] // 8,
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
    )
    algorithm, steps = config.build_algo(), 0
    while steps < args.steps:
        played = algorithm.train()["env_runners"]
        steps = int(played["num_env_steps_sampled_lifetime"])
        print(f"{steps:,} steps: a game lasts {played.get('episode_len_mean', 0):.1f}", flush=True)
    folder = (args.folder or Path(f"runs/rllib-{args.game}-seed{args.seed}")).resolve()
    print(f"The checkpoint is in {algorithm.save_to_path(folder)}.")
    network = algorithm.get_module().network
    algorithm.stop()
    return network


def main(args: Args) -> None:
    os.environ.setdefault("RAY_USAGE_STATS_ENABLED", "0")
    here = {"num_cpus": args.runners + 1, "include_dashboard": False} if args.address == "local" else {}
    with ray.init(args.address, **here):
        player = Player(train(args))
    if args.episodes:
        report = bench(args.game, [Agent(lambda _: player, "rllib_ppo"), "random"], episodes=args.episodes)
        print(report)
        if args.json:
            report.write_json(args.json)


if __name__ == "__main__":
    main(tyro.cli(Args, description=__doc__))
