"""Rejax's PPO on Breakout. The games, the learning and the evaluation are one compiled JAX program.

python -m agents.breakout_jax --folder runs/jax
arcade-envs bench breakout --agent runs/jax/agent.py:load
"""

import argparse
import shutil
from pathlib import Path
from typing import Any

import jax
import numpy as np
from rejax import PPO
from rejax.evaluate import evaluate
from tensorboardX import SummaryWriter

from arcade_envs.agent import Setup
from arcade_envs.jax import LegacyStepAPIWrapper, make

ENV_ID = "ArcadeEnvs/Breakout-v1"
GAMES, ROLLOUT = 64, 32  # an update learns from 32 steps of each of 64 games
CHECKPOINTS = 4
LEAST_STEPS = GAMES * ROLLOUT * CHECKPOINTS
WEIGHTS = "breakout_jax.npz"
OBS_TYPES = {1: "state", 2: "centred"}  # by the version of that file


def train(args: argparse.Namespace) -> None:
    env, params = make(ENV_ID)
    scoring, in_points = make(ENV_ID, reward_point=1, reward_hit=0, reward_miss=0)

    def score(ppo: Any, learner: Any, key: Any) -> Any:
        _, points = evaluate(ppo.make_act(learner), key, LegacyStepAPIWrapper(scoring), in_points, 16, 4500)
        return points.mean()

    steps = args.steps // LEAST_STEPS * LEAST_STEPS  # Rejax would round up
    ppo = PPO.create(
        env=LegacyStepAPIWrapper(env),  # Rejax takes five values from a step
        env_params=params,
        total_timesteps=steps,
        eval_freq=steps // CHECKPOINTS,
        skip_initial_evaluation=True,
        num_envs=GAMES,
        num_steps=ROLLOUT,
        num_epochs=4,
        num_minibatches=8,
        learning_rate=2e-3,
        gamma=0.97,
        agent_kwargs={"activation": "tanh"},
    ).replace(eval_callback=score)
    keys = jax.random.split(jax.random.key(args.seed), args.seeds)
    learners, curves = jax.jit(jax.vmap(ppo.train))(keys)

    with SummaryWriter(str(args.folder)) as log:
        for part, scores in enumerate(np.asarray(curves).T, 1):
            taken = steps // CHECKPOINTS * part
            print(f"{taken:,} steps: scores {', '.join(f'{each:,.0f}' for each in scores)} in five minutes")
            for learner, each in enumerate(scores):
                log.add_scalar(f"test/score/{learner}", each, taken)

    actor = jax.tree.map(lambda leaf: leaf[curves[:, -1].argmax()], learners.actor_ts.params["params"])
    layers = [*actor["features"].values(), actor["action_logits"]]
    weights = {f"{name}{depth}": layer[name] for depth, layer in enumerate(layers) for name in layer}
    np.savez(args.folder / WEIGHTS, version=2, **weights)


class Player:
    """The network's likeliest action, in NumPy."""

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.weights = dict(stored)
        self.obs_type = OBS_TYPES[int(self.weights["version"])]

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        w, values = self.weights, observations
        if w["version"] == 1:  # it reads the first values alone, standardised
            values = (values[:, : len(w["mean"])] - w["mean"]) / w["spread"]
        for depth in range(2):
            values = np.tanh(values @ w[f"kernel{depth}"] + w[f"bias{depth}"])
        return (values @ w["kernel2"] + w["bias2"]).argmax(axis=1)


def load(setup: Setup) -> Player:
    """A run's folder holds a copy of this script, `agent.py`, which plays the weights beside it."""
    return Player(Path(__file__).with_name(WEIGHTS))


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=2**19, help="the budget of each learner")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--seeds", type=int, default=1, help="learners side by side; the best one is saved")
    parser.add_argument("--folder", type=Path, help="a new or empty one; default: under runs/")
    args = parser.parse_args(argv)

    args.folder = args.folder or Path(f"runs/jax-breakout-seed{args.seed}")
    if args.steps < LEAST_STEPS or args.seeds < 1:
        parser.error(f"--steps must be at least {LEAST_STEPS:,}, and --seeds at least 1")
    if not 0 <= args.seed < 2**32:
        parser.error("--seed must be from 0 to 2**32 - 1")
    if args.folder.is_file() or any(args.folder.glob("*")):
        parser.error(f"{args.folder} is in use; name a new or empty --folder")
    args.folder.mkdir(parents=True, exist_ok=True)
    shutil.copy(__file__, args.folder / "agent.py")
    train(args)
    print(f"Try: arcade-envs bench breakout --agent {args.folder / 'agent.py'}:load")


if __name__ == "__main__":
    main()
