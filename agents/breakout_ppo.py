"""Stable-Baselines3's PPO on Breakout, from the default observation or from pixels.

python -m agents.breakout_ppo --obs pixels --folder runs/ppo
arcade-envs bench breakout --agent runs/ppo/agent.py:load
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
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.torch_layers import BaseFeaturesExtractor
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn
from torch import Tensor, nn

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.sb3 import make_vec_env
from arcade_envs.suite import PROBLEMS, evaluate


@dataclass(frozen=True)
class Settings:
    steps: int  # the default budget
    games: int
    rollout: int  # steps of each game between updates
    minibatches: int
    epochs: int
    learning_rate: float  # it falls evenly to 0
    discount: float
    gae_lambda: float
    hit: float  # what the learner gets for a step that scores
    miss: float  # and for a lost ball

    def games_for(self, steps: int) -> int:
        """A short run plays fewer games side by side, so that it still makes some 150 updates."""
        return min(max(steps // (150 * self.rollout), FEWEST_GAMES), self.games)


SETTINGS = {
    # To learn aiming, a player must look a whole flight ahead, and not fear a lost ball too much.
    "centred": Settings(
        steps=10_000_000,
        games=512,
        rollout=64,
        minibatches=16,
        epochs=1,
        learning_rate=3e-3,
        discount=0.99,
        gae_lambda=0.93,
        hit=0.1,
        miss=-0.6,
    ),
    "pixels": Settings(
        steps=2_000_000,
        games=64,
        rollout=16,
        minibatches=4,
        epochs=2,
        learning_rate=1e-3,
        discount=0.95,
        gae_lambda=0.8,
        hit=0.06,
        miss=-3,
    ),
}
FEWEST_GAMES = 8
CHECKPOINTS = 5  # each at twice the steps of the one before, since learning is fastest at first
BRICKS, FIRST_WALL = slice(10, 58), slice(58, 106)  # only `walls` shows how its wall began
HAS_BFLOAT16 = bool(get_host_cpu_features().get("avx512bf16"))  # without it, that type is slower


class FrameNetwork(BaseFeaturesExtractor):
    """Two convolutions and a dense layer on two frames, at a small part of the cost of Atari's network."""

    def __init__(self, observation_space: gym.Space, width: int = 128) -> None:
        super().__init__(observation_space, width)
        self.patches = nn.Conv2d(2, 16, 6, stride=6)
        self.layers = nn.Sequential(
            nn.ReLU(), nn.Conv2d(16, 32, 4, stride=2), nn.ReLU(), nn.Flatten(), nn.Linear(32 * 6 * 6, width)
        )
        self.norm = nn.LayerNorm(width)

    def forward(self, frames: Tensor) -> Tensor:
        # The bricks would drown the small ball, so the kernel weighs the change between the frames most.
        change, present = (self.patches.weight / 64).unbind(1)
        kernel = torch.stack([-3 * change, 3 * change + present / 2], 1)
        with torch.autocast(frames.device.type, torch.bfloat16, enabled=HAS_BFLOAT16):
            features = self.layers(nn.functional.conv2d(frames, kernel, self.patches.bias, stride=6))
        return self.norm(features.float()).relu()


NETWORKS: dict[str, dict[str, Any]] = {
    "centred": {"net_arch": {"pi": [128, 128], "vf": [128, 64]}, "activation_fn": nn.ReLU},
    "pixels": {"net_arch": [], "features_extractor_class": FrameNetwork, "normalize_images": False},
}


def prepare(observations: np.ndarray) -> np.ndarray:
    """The newest two frames of a stack, or the state with its bricks made larger."""
    if observations.ndim == 4:
        return observations[:, -2:]
    inputs = observations.copy()
    # At a fixed length in all, the last few bricks stand out. Finding them is most of what aiming gains.
    bricks = 16 * inputs[:, BRICKS] + (inputs[:, BRICKS] > 0)
    inputs[:, BRICKS] = bricks * (2 / (np.sqrt(np.einsum("ij,ij->i", bricks, bricks)) + 0.3))[:, None]
    inputs[:, FIRST_WALL] *= 8
    return inputs


class Prepared(VecEnvWrapper):
    def __init__(self, venv: VecEnv, settings: Settings) -> None:
        space = venv.observation_space
        assert isinstance(space, gym.spaces.Box)
        if len(space.shape) == 3:
            space = gym.spaces.Box(0, 255, (2, *space.shape[1:]), np.uint8)
        super().__init__(venv, space)
        self.settings = settings

    def reset(self) -> np.ndarray:
        return prepare(np.asarray(self.venv.reset()))

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        for game in np.flatnonzero(dones):
            infos[game]["terminal_observation"] = prepare(infos[game]["terminal_observation"][None])[0]
        rewards = self.settings.hit * (rewards > 0) + self.settings.miss * (rewards < 0)
        return prepare(np.asarray(observations)), rewards, dones, infos


def train(args: argparse.Namespace) -> None:
    if problem := PROBLEMS.get(args.problem):
        env_id, env_kwargs = problem.env_id, problem.train_kwargs
    else:
        env_id = ENV_IDS[args.env]
        env_kwargs = {"obs_type": "pixels", "frame_stack": 2} if args.obs == "pixels" else {}
    settings = SETTINGS[args.obs]
    games = settings.games_for(args.steps)
    batch = games * settings.rollout
    model = PPO(
        "MlpPolicy",
        Prepared(make_vec_env(env_id, games, env_kwargs=env_kwargs), settings),
        n_steps=settings.rollout,
        batch_size=batch // settings.minibatches,
        n_epochs=settings.epochs,
        learning_rate=LinearSchedule(settings.learning_rate, 0, 1),
        gamma=settings.discount,
        gae_lambda=settings.gae_lambda,
        ent_coef=0.01,
        policy_kwargs=NETWORKS[args.obs] | {"optimizer_kwargs": {"eps": 1e-5, "fused": True}},
        seed=args.seed,
        device="cpu",  # the networks are too small to gain from a GPU
    )
    model.set_logger(configure(str(args.folder), ["tensorboard"]))
    updates = args.steps // batch  # Stable-Baselines3 would round up
    due = {updates // 2**halvings * batch for halvings in range(1, CHECKPOINTS)} - {0}
    model.learn(updates * batch, Checkpoints(args, due), log_interval=8)
    model.logger.close()


class Checkpoints(BaseCallback):
    """Saves the model when it is `due` and at the end. On a problem of the suite, it also scores it."""

    def __init__(self, args: argparse.Namespace, due: set[int]) -> None:
        super().__init__()
        self.args, self.due = args, due

    def _on_step(self) -> bool:
        return True

    def _on_rollout_start(self) -> None:
        if self.model.num_timesteps in self.due:
            self.checkpoint()

    def _on_training_end(self) -> None:
        self.checkpoint()

    def checkpoint(self) -> None:
        args, steps = self.args, self.model.num_timesteps
        self.model.save(args.folder / "model.zip")
        line = f"{steps:,} steps"
        if args.problem:
            agent = Player(self.model.policy)
            score = evaluate(
                args.problem, agent, method="PPO", seed=args.seed, steps=steps, folder=args.folder
            )
            self.logger.record("test/score", score)
            line += f": scores {score:,.0f} in the test games"
        self.logger.dump(steps)
        print(line, flush=True)


class Player:
    """Takes the likeliest action."""

    def __init__(self, policy: Any) -> None:
        self.policy = policy
        sees_frames = len(policy.observation_space.shape) == 3
        self.obs_type, self.frame_stack = ("pixels", 2) if sees_frames else ("centred", 1)

    @torch.no_grad()
    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        features = self.policy.extract_features(torch.tensor(prepare(observations)))
        return self.policy.action_net(self.policy.mlp_extractor.forward_actor(features)).argmax(1).numpy()


def load(setup: Setup) -> Player:
    """A run's folder holds a copy of this script, `agent.py`, which plays the model beside it."""
    return Player(PPO.load(Path(__file__).with_name("model.zip"), device="cpu").policy)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--env", choices=["breakout", "walls"], help="default: breakout")
    parser.add_argument("--obs", choices=["centred", "pixels"], help="default: centred")
    parser.add_argument(
        "--problem", choices=["breakout", "breakout-pixels", "walls-200"], help="of the suite"
    )
    parser.add_argument("--steps", type=int, help="the budget; default: the problem's, or that of SETTINGS")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    args = parser.parse_args(argv)

    if problem := PROBLEMS.get(args.problem):
        if args.env or args.obs:
            parser.error("--problem fixes --env and --obs")
        args.env = "walls" if problem.env_id == ENV_IDS["walls"] else "breakout"
        args.obs = problem.train_kwargs.get("obs_type")
    args.env, args.obs = args.env or "breakout", args.obs or "centred"
    budget = problem.steps if problem else SETTINGS[args.obs].steps
    args.steps = budget if args.steps is None else args.steps
    name = args.problem or f"{args.env}-{args.obs}"
    args.folder = args.folder or Path(f"runs/ppo-{name}-seed{args.seed}")
    if args.steps < (batch := FEWEST_GAMES * SETTINGS[args.obs].rollout):
        parser.error(f"--steps must be at least {batch:,}, for one update")
    if problem and args.steps > budget:
        parser.error(f"--steps is above the budget of {args.problem}, which is {budget:,}")
    if not 0 <= args.seed < 2**32:
        parser.error("--seed must be from 0 to 2**32 - 1")
    if args.folder.is_file() or any(args.folder.glob("*")):
        parser.error(f"{args.folder} is in use; name a new or empty --folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, args.folder / "agent.py")
    train(args)
    print(f"Try: arcade-envs bench {args.env} --agent {args.folder / 'agent.py'}:load")


if __name__ == "__main__":
    main()
