"""Stable-Baselines3's PPO on Breakout, from the default observation or from pixels.

python -m agents.breakout_ppo --obs pixels --folder runs/ppo
arcade-envs bench breakout --agent runs/ppo/agent.py:load
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import torch
from stable_baselines3 import PPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnv, VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvStepReturn

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.sb3 import make_vec_env
from arcade_envs.suite import PROBLEMS, evaluate

GAMES, ROLLOUT = 128, 16  # an update learns from 16 steps of each of 128 games
BATCH = GAMES * ROLLOUT
CHECKPOINTS = 5


def bilinear(before: int, after: int) -> np.ndarray:
    """The matrix that shares each of `before` pixels between the nearest two of `after`."""
    distances = np.linspace(0, after - 1, before)[:, None] - np.arange(after)
    return np.maximum(1 - abs(distances), 0).astype(np.float32)


DOWN, ACROSS = bilinear(76, 12).T / 112, bilinear(84, 8)  # 112 gives the ball a weight of about 6
DIM = np.full((76, 84), 180, np.uint8)  # no brick is brighter
SHRUNK = gym.spaces.Box(-np.inf, np.inf, (2 * 12 * 8,), np.float32)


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


class Shrinking(VecEnvWrapper):
    def __init__(self, venv: VecEnv) -> None:
        super().__init__(venv, SHRUNK)

    def reset(self) -> np.ndarray:
        return shrink(np.asarray(self.venv.reset()))

    def step_wait(self) -> VecEnvStepReturn:
        stacks, rewards, dones, infos = self.venv.step_wait()
        for game in np.flatnonzero(dones):
            infos[game]["terminal_observation"] = shrink(infos[game]["terminal_observation"][None])[0]
        return shrink(np.asarray(stacks)), rewards, dones, infos


def train(args: argparse.Namespace) -> None:
    if problem := PROBLEMS.get(args.problem):
        env_id, env_kwargs = problem.env_id, problem.train_kwargs
    else:
        env_id = ENV_IDS[args.env]
        env_kwargs = {"obs_type": "pixels", "frame_stack": 2} if args.obs == "pixels" else {}
    venv = make_vec_env(env_id, GAMES, env_kwargs=env_kwargs)
    model = PPO(
        "MlpPolicy",
        Shrinking(venv) if args.obs == "pixels" else venv,
        n_steps=ROLLOUT,
        batch_size=512,
        n_epochs=2,
        learning_rate=LinearSchedule(3e-3, 0, 1),
        gamma=0.97,
        gae_lambda=0.8,
        ent_coef=0.02,
        policy_kwargs={"activation_fn": torch.nn.ReLU, "optimizer_kwargs": {"eps": 1e-5, "fused": True}},
        seed=args.seed,
        device="cpu",  # the network is too small to gain from a GPU
    )
    model.set_logger(configure(str(args.folder), ["tensorboard"]))
    updates = args.steps // BATCH  # Stable-Baselines3 would round up
    due = {updates * part // CHECKPOINTS * BATCH for part in range(1, CHECKPOINTS)}
    model.learn(updates * BATCH, Checkpoints(args, due), log_interval=8)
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
        self.obs_type, self.frame_stack = (
            ("pixels", 2) if policy.observation_space == SHRUNK else ("centred", 1)
        )

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        inputs = torch.tensor(shrink(observations) if self.obs_type == "pixels" else observations)
        with torch.no_grad():
            return self.policy.action_net(self.policy.mlp_extractor.forward_actor(inputs)).argmax(1).numpy()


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
    parser.add_argument("--steps", type=int, help="the budget; default: the problem's, or 2,000,000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    args = parser.parse_args(argv)

    if problem := PROBLEMS.get(args.problem):
        if args.env or args.obs:
            parser.error("--problem fixes --env and --obs")
        args.env = "walls" if problem.env_id == ENV_IDS["walls"] else "breakout"
        args.obs = problem.train_kwargs.get("obs_type")
    args.env, args.obs = args.env or "breakout", args.obs or "centred"
    budget = problem.steps if problem else 2_000_000
    args.steps = budget if args.steps is None else args.steps
    name = args.problem or f"{args.env}-{args.obs}"
    args.folder = args.folder or Path(f"runs/ppo-{name}-seed{args.seed}")
    if args.steps < BATCH:
        parser.error(f"--steps must be at least {BATCH:,}, for one update")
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
