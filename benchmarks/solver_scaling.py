"""The CPU time of `solver` per game, against the size of the board: `python -m benchmarks.solver_scaling`."""

import time
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper import players
from arcade_envs.minesweeper.codes import HIDDEN
from benchmarks.solver_wins import ENV_ID, SEED

DENSITIES, SIDES, ROUNDS = (0.1, 0.15), (100, 316), 3


def seconds_per_game(side: int, density: float, seed: int) -> float:
    """The player's own time, in the first game from `seed` on that opens nearly all of the board."""
    rules: Any = {"rows": side, "cols": side, "mines": round(density * side**2), "first_click": "zero"}
    player, env = players.solver(Setup.of(ENV_ID, **rules)), gym.make(ENV_ID, obs_type="grid", **rules)
    grid, seconds, over, episodes = env.reset(seed=seed)[0], 0.0, False, np.zeros(1, int)
    while not over:
        start = time.process_time()
        move = player(grid[None], episodes)[0]
        seconds += time.process_time() - start
        grid, _, over, _, _ = env.step(move)
    cleared = (grid < HIDDEN).mean() > 0.99 - density
    return seconds if cleared else seconds_per_game(side, density, seed + ROUNDS)


def main() -> None:
    seconds_per_game(SIDES[0], DENSITIES[-1], 0)  # so that compiling is not timed
    for density in DENSITIES:
        rounds = [[seconds_per_game(side, density, SEED + i) for side in SIDES] for i in range(ROUNDS)]
        small, large = np.median(rounds, axis=0)
        print(
            f"{density:.0%} mines, sides {SIDES}: {small:.3f} s and {large:.3f} s, {large / small:.1f} times"
        )


if __name__ == "__main__":
    main()
