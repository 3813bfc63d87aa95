"""What Stable-Baselines3 learns from `gym.make` with its default settings and no wrapper.

python -m benchmarks.untuned
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import gymnasium as gym
import torch
from stable_baselines3 import DQN, PPO

from arcade_envs import ENV_IDS
from arcade_envs.bench import Agent, bench

LEARNERS: dict[str, tuple[type[PPO | DQN], str, int]] = {
    "ppo": (PPO, "breakout", 100_000),
    "dqn": (DQN, "breakout", 300_000),
    "ppo-walls": (PPO, "walls", 300_000),
}
TEST_SEED = 2026


def measure(learner: str, seeds: list[int], steps: int | None, episodes: int, folder: Path) -> None:
    algorithm, env, budget = LEARNERS[learner]
    agents = []
    for seed in seeds:
        model = algorithm("MlpPolicy", gym.make(ENV_IDS[env]), seed=seed)
        batch = model.n_steps if isinstance(model, PPO) else 1  # PPO would round the budget up
        model.learn((steps or budget) // batch * batch)
        model.save(path := folder / f"{learner}-seed{seed}.zip")
        agents.append(Agent(path, f"{learner}, seed {seed}, {model.num_timesteps:,} steps"))
    report = bench(env, [*agents, "follow"], episodes=episodes, seed=TEST_SEED, workers=1, progress=False)
    median = statistics.median(result.mean for result in report.results[:-1])
    print(f"{report}\nThe median of {learner} is {median:,.0f}.\n", flush=True)


def main(argv: list[str] | None = None) -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--learners", nargs="+", choices=list(LEARNERS), default=list(LEARNERS))
    parser.add_argument("--seeds", nargs="+", type=int, default=[0, 1, 2], help="of the training")
    parser.add_argument("--steps", type=int, help="default: each learner's own budget")
    parser.add_argument("--episodes", type=int, default=100)
    args = parser.parse_args(argv)
    torch.set_num_threads(1)
    with tempfile.TemporaryDirectory() as folder:
        for learner in args.learners:
            measure(learner, args.seeds, args.steps, args.episodes, Path(folder))


if __name__ == "__main__":
    main()
