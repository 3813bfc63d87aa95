"""Train Breakout with Rejax's PPO. The games, the learning and all seeds are one compiled JAX program.

python -m agents.breakout_jax
arcade-envs bench breakout --agent agents.breakout_jax:load --agent random
"""

import argparse
from pathlib import Path
from typing import Any

import jax
import numpy as np
from gymnax.environments.spaces import Box
from gymnax.wrappers import LegacyStepAPIWrapper
from rejax import PPO
from rejax.evaluate import evaluate

from arcade_envs.agent import Setup
from arcade_envs.jax import make

WEIGHTS = Path("runs/breakout_jax.npz")
VERSION = 1
SEEN = 5  # the first numbers of the observation: where the paddle and the ball are, and the ball's velocity


class ForRejax(LegacyStepAPIWrapper):
    """Rejax wants five values from a step. We also narrow the observation, and charge for lost lives."""

    def reset(self, key: Any, params: Any) -> Any:
        obs, state = super().reset(key, params)
        return obs[:SEEN], state

    def step(self, key: Any, state: Any, action: Any, params: Any) -> Any:
        obs, after, points, done, info = super().step(key, state, action, params)
        reward = 0.1 * (points > 0) - (info["lives"] < state.lives)
        return obs[:SEEN], after, reward, done, info

    def observation_space(self, params: Any) -> Any:
        return Box(-1, 1, (SEEN,))

    def __deepcopy__(self, memo: Any) -> "ForRejax":
        return self  # Rejax copies its settings, on which gymnax's wrappers recurse without end


def train(steps: int, seeds: int, seed: int) -> dict[str, Any]:
    """The policy of the seed that scores best. Prints every seed's learning curve."""
    env, params = make("ArcadeEnvs/Breakout-v0")

    def score(ppo: Any, learner: Any, key: Any) -> Any:
        act = ppo.make_act(learner)
        games = LegacyStepAPIWrapper(env)
        return evaluate(lambda obs, key: act(obs[:SEEN], key), key, games, params, 16, 4000)[1].mean()

    ppo = PPO.create(
        env=ForRejax(env),
        env_params=params,
        total_timesteps=steps,
        eval_freq=steps // 4,
        skip_initial_evaluation=True,
        num_envs=64,
        num_steps=64,
        num_epochs=4,
        num_minibatches=8,
        learning_rate=2e-3,
        gamma=0.97,
        normalize_observations=True,
        agent_kwargs={"activation": "tanh"},
    ).replace(eval_callback=score)
    learners, curves = jax.jit(jax.vmap(ppo.train))(jax.random.split(jax.random.key(seed), seeds))
    print("Points in 4,000 steps, after each quarter of the training. One row per seed:")
    print(np.asarray(curves, int))

    best = jax.tree.map(lambda leaf: leaf[curves[:, -1].argmax()], learners)
    actor, seen = best.actor_ts.params["params"], best.obs_rms_state
    layers = [*actor["features"].values(), actor["action_logits"]]
    weights = {f"{name}{depth}": layer[name] for depth, layer in enumerate(layers) for name in layer}
    return {"version": VERSION, "mean": seen.mean, "spread": np.sqrt(seen.var + 1e-8), **weights}


class Player:
    """The network's likeliest action, in NumPy."""

    obs_type = "state"

    def __init__(self, path: Path) -> None:
        with np.load(path) as stored:
            self.weights = dict(stored)
        if self.weights.get("version") != VERSION:
            raise ValueError(f"{path} holds no weights of version {VERSION} from agents.breakout_jax")

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        w = self.weights
        values = (observations[:, :SEEN] - w["mean"]) / w["spread"]
        for depth in range(2):
            values = np.tanh(values @ w[f"kernel{depth}"] + w[f"bias{depth}"])
        return (values @ w["kernel2"] + w["bias2"]).argmax(axis=1)


def load(setup: Setup) -> Player:
    return Player(WEIGHTS)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=2**20, help="per seed")
    parser.add_argument("--seeds", type=int, default=3, help="how many learners train side by side")
    parser.add_argument("--seed", type=int, default=0)
    args = parser.parse_args()
    if args.steps < 2**14 or args.seeds < 1:
        parser.error(f"--steps must be at least {2**14}, and --seeds at least 1")
    WEIGHTS.parent.mkdir(exist_ok=True)
    np.savez(WEIGHTS, **train(args.steps, args.seeds, args.seed))
    print(f"Saved the best seed as {WEIGHTS}")


if __name__ == "__main__":
    main()
