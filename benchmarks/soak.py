"""Play a billion Breakout frames and a hundred million Minesweeper steps, checking every step.

python -m benchmarks.soak [SHARE]
"""

import sys
from typing import Any

import gymnasium as gym
import numpy as np
import psutil  # type: ignore[import-untyped]

from arcade_envs import ENV_IDS
from arcade_envs.agent import Policy, Setup
from arcade_envs.breakout.players import follow

BATCH = 1024
RNG = np.random.default_rng(0)


def soak(envs: Any, steps: int, player: Policy | None = None) -> str:
    """Actions are random, except that `player` has every other slot."""
    space = envs.single_observation_space
    low, high = space.low.min(), space.high.max()
    observations, _ = envs.reset(seed=0)
    returns, restarting, games, highest, early_memory = np.zeros(BATCH), np.zeros(BATCH, bool), 0, 0.0, 0
    for step in range(steps):
        actions = RNG.integers(0, envs.single_action_space.n, BATCH)
        if player:
            actions[::2] = player(observations[::2], np.arange(0, BATCH, 2))
        observations, rewards, terminated, truncated, info = envs.step(actions)
        returns = (returns + rewards) * ~restarting
        restarting = terminated | truncated
        games, highest = games + restarting.sum(), max(highest, returns.max())
        assert low <= observations.min() and observations.max() <= high, (
            "an observation is NaN or out of bounds"
        )
        assert np.isfinite(rewards).all(), "a reward is not finite"
        assert "score" not in info or np.array_equal(returns, info["score"]), (
            "a score is not its rewards' sum"
        )
        if step == steps // 10:
            early_memory = memory()
    growth = memory() / early_memory - 1
    assert growth < 0.02, "memory grew"
    return (
        f"{steps * BATCH:,} steps, {games:,} games, highest return {highest:,.0f}, memory growth {growth:.1%}"
    )


def memory() -> int:
    return psutil.Process().memory_info().rss


def main(share: float = 1.0) -> None:
    points: Any = {"obs_type": "state", "reward_point": 1, "reward_hit": 0, "reward_miss": 0}
    breakout = gym.make_vec(
        ENV_IDS["breakout"], BATCH, level=10**6, max_frames=None, **points
    )  # past 32 bits
    player = follow(Setup.of(ENV_IDS["breakout"]))
    print("Breakout, 4 frames per step:", soak(breakout, int(share * 1.01e9 / 4 / BATCH), player))
    for moves in ("reveal", "all"):
        envs = gym.make_vec(ENV_IDS["minesweeper"], BATCH, moves=moves, copy=False)
        print(f"Minesweeper, moves={moves}:", soak(envs, int(share * 0.505e8 / BATCH)))


if __name__ == "__main__":
    main(*map(float, sys.argv[1:]))
