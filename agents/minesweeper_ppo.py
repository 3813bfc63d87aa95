"""sb3-contrib's MaskablePPO on Minesweeper, with the convolutional policy of `arcade_envs.sb3`.

python -m agents.minesweeper_ppo --folder runs/ppo
arcade-envs bench minesweeper --agent runs/ppo/model.zip
"""

import argparse
from functools import partial
from pathlib import Path
from typing import Any

import numpy as np
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.callbacks import BaseCallback
from stable_baselines3.common.logger import configure
from stable_baselines3.common.utils import LinearSchedule
from stable_baselines3.common.vec_env import VecEnvWrapper
from stable_baselines3.common.vec_env.base_vec_env import VecEnvObs, VecEnvStepReturn
from torch import Tensor

from arcade_envs import ENV_IDS
from arcade_envs.sb3 import MinesweeperPolicy, make_vec_env
from arcade_envs.suite import PROBLEMS, evaluate

GAMES, ROLLOUT = 64, 8  # an update learns from 8 steps of each of 64 games
BATCH = GAMES * ROLLOUT
CHECKPOINTS = 5  # each at twice the steps of the one before, since learning is fastest at first
HIDDEN_PLANE = 9


class CappedReward(VecEnvWrapper):
    """A learner that looks only a move or two ahead would gamble for a large opening, if that paid more."""

    def reset(self) -> VecEnvObs:
        return self.venv.reset()

    def step_wait(self) -> VecEnvStepReturn:
        observations, rewards, dones, infos = self.venv.step_wait()
        return observations, np.minimum(rewards, 0.02), dones, infos


def train(args: argparse.Namespace) -> None:
    problem = PROBLEMS.get(args.problem)
    env_id, env_kwargs = (problem.env_id, problem.train_kwargs) if problem else (ENV_IDS[args.env], {})
    model = MaskablePPO(
        MinesweeperPolicy,
        CappedReward(make_vec_env(env_id, GAMES, env_kwargs=env_kwargs)),
        n_steps=ROLLOUT,
        batch_size=128,
        n_epochs=1,  # a fresh step costs next to nothing, so none is used twice
        learning_rate=LinearSchedule(6e-3, 0, 1),
        gamma=0.1,  # a move's merit is nearly all in whether it was safe
        gae_lambda=0.8,
        ent_coef=0.1,  # high, so that the policy keeps trying the cells that it is unsure of
        policy_kwargs={
            "features_extractor_kwargs": {"channels": 32, "blocks": 2, "bfloat16": True},
            "optimizer_kwargs": {"eps": 1e-5, "fused": True},
        },
        seed=args.seed,
    )
    model.set_logger(configure(str(args.folder), ["tensorboard"]))
    updates = args.steps // BATCH  # Stable-Baselines3 would round up
    due = {updates // 2**halvings * BATCH for halvings in range(1, CHECKPOINTS)} - {0}
    model.learn(updates * BATCH, Checkpoints(args, due), log_interval=16)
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
            agent = partial(best_moves, self.model.policy)
            score = evaluate(
                args.problem, agent, method="PPO", seed=args.seed, steps=steps, folder=args.folder
            )
            self.logger.record("test/score", score)
            line += f": wins {score:.1%} of the test games"
        self.logger.dump(steps)
        print(line, flush=True)


@torch.no_grad()
def best_moves(policy: Any, observations: np.ndarray) -> Tensor:
    """Unlike `predict`, the layers themselves take a board of any size."""
    planes = torch.tensor(observations, device=policy.device)
    logits = policy.action_net(policy.features_extractor(planes))
    return logits.masked_fill(planes[:, HIDDEN_PLANE].flatten(1) == 0, -torch.inf).argmax(1)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    games = parser.add_mutually_exclusive_group()
    games.add_argument(
        "--env", choices=["minesweeper", "intermediate", "expert"], help="default: minesweeper"
    )
    games.add_argument("--problem", choices=["beginner", "beginner-200", "transfer"], help="of the suite")
    parser.add_argument("--steps", type=int, help="the budget; default: the problem's, or 1,500,000")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    args = parser.parse_args(argv)

    args.env = args.env or "minesweeper"
    budget = PROBLEMS[args.problem].steps if args.problem else 1_500_000
    args.steps = budget if args.steps is None else args.steps
    args.folder = args.folder or Path(f"runs/ppo-{args.problem or args.env}-seed{args.seed}")
    if args.steps < BATCH:
        parser.error(f"--steps must be at least {BATCH:,}, for one update")
    if args.problem and args.steps > budget:
        parser.error(f"--steps is above the budget of {args.problem}, which is {budget:,}")
    if not 0 <= args.seed < 2**32:
        parser.error("--seed must be from 0 to 2**32 - 1")
    if args.folder.is_file() or any(args.folder.glob("*")):
        parser.error(f"{args.folder} is in use; name a new or empty --folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    train(args)
    print(f"Try: arcade-envs bench {args.env} --agent {args.folder / 'model.zip'}")


if __name__ == "__main__":
    main()
