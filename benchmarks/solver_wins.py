"""Win rates through the environment: `python -m benchmarks.solver_wins FILE.json`. Run it again to resume.

Game i of a row has the seed `derive_seed(SEED, row) + i`. Times are CPU time, and include the environment.
"""

import argparse
import json
import time
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.bench.statistics import rate_interval
from arcade_envs.minesweeper import players
from arcade_envs.random import derive_seed

ENV_ID = "ArcadeEnvs/MinesweeperExpert-v0"
SEED = 2026
BATCH = 1000

ROWS: dict[str, tuple[Any, int, dict[str, Any]]] = {
    "no-guess": (players.solver, 1000, {"no_guess": True}),
    "8x8": (players.solver, 1_000_000, {"rows": 8, "cols": 8, "mines": 10}),
    "16x16": (players.solver, 1_000_000, {"rows": 16, "cols": 16, "mines": 40}),
    "expert-zero": (players.solver, 200_000, {"first_click": "zero"}),
    "expert": (players.solver, 2_000_000, {}),
    "expert-safest": (players.safest, 20_000, {}),
}
"""The player, the number of games, and how the rules differ from expert with a safe first click."""


def play(factory: Any, rules: dict[str, Any], seed: int, games: int) -> np.ndarray:
    """Which of the games with the seeds from `seed` on are won."""
    policy = factory(Setup.of(ENV_ID, **rules))
    envs = gym.make_vec(ENV_ID, games, obs_type=policy.obs_type, autoreset_mode="Disabled", **rules)
    grids, info = envs.reset(seed=range(seed, seed + games))  # type: ignore[arg-type]
    running, actions = np.arange(games), np.zeros(games, np.int64)
    while running.size:
        actions[running] = policy(grids[running], running)
        grids, _, terminated, truncated, info = envs.step(actions)
        running = running[~(terminated | truncated)[running]]
    return info["is_success"]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("file", type=Path, help="where the tallies are kept")
    parser.add_argument("--rows", nargs="+", choices=ROWS, default=list(ROWS))
    parser.add_argument("--games", type=int, help="for each row, in place of its own number")
    arguments = parser.parse_args()
    if arguments.games is not None and arguments.games < 1:
        parser.error("--games must be at least 1")
    tallies = json.loads(arguments.file.read_text()) if arguments.file.exists() else {}

    for name in arguments.rows:
        factory, games, rules = ROWS[name]
        tally = tallies.setdefault(name, {"games": 0, "wins": 0, "seconds": 0.0})
        play(factory, rules, 0, 50)  # so that compiling is not timed
        while (batch := min(BATCH, (arguments.games or games) - tally["games"])) > 0:
            seed, start = derive_seed(SEED, list(ROWS).index(name)) + tally["games"], time.process_time()
            tally["wins"] += int(play(factory, rules, seed, batch).sum())
            tally["seconds"] += time.process_time() - start
            tally["games"] += batch
            unfinished = arguments.file.with_suffix(".unfinished")
            unfinished.write_text(json.dumps(tallies, indent=1))
            unfinished.replace(arguments.file)
        wins, games = tally["wins"], tally["games"]
        low, high = rate_interval(wins, games)
        speed = f"{games / tally['seconds']:,.0f} games per CPU second"
        print(
            f"{name}: {wins:,} of {games:,}, {wins / games:.2%} ({low:.2%} to {high:.2%}), {speed}",
            flush=True,
        )


if __name__ == "__main__":
    main()
