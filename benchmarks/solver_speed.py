"""`mine_probabilities` beside ms_toollib, and the solver's pace: `python -m benchmarks.solver_speed`.

Both get every position of the same whole expert games, one call a position, in the form each takes.
"""

import time
from collections.abc import Callable
from typing import Any

import gymnasium as gym
import ms_toollib
import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper import players
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.solver import mine_probabilities, sample_boards
from arcade_envs.minesweeper.solver.no_guess import find_board
from arcade_envs.random import derive_seed
from benchmarks.solver_wins import ENV_ID, SEED, play

GAMES, PACE_GAMES, NO_GUESS_BOARDS = 50, 3000, 1000
MINES, SAMPLES = 99, 1000
TOOLLIB_HIDDEN = 10


def positions(seed: int) -> np.ndarray:
    policy = players.solver(Setup.of(ENV_ID))
    envs = gym.make_vec(ENV_ID, GAMES, obs_type="grid", autoreset_mode="Disabled")
    grids, _ = envs.reset(seed=seed)
    running, seen = np.ones(GAMES, bool), []
    while running.any():
        grids, _, terminated, truncated, _ = envs.step(policy(grids, np.arange(GAMES)))
        running &= ~(terminated | truncated)
        seen.append(grids[running])
    return np.concatenate(seen)


def timed(function: Callable[[Any], Any], inputs: Any) -> tuple[list[Any], float]:
    """The results, and the CPU seconds that they took."""
    start = time.process_time()
    return [function(value) for value in inputs], time.process_time() - start


def main() -> None:
    seed = derive_seed(SEED, 100)
    grids = positions(seed)
    views = np.where(grids == HIDDEN, TOOLLIB_HIDDEN, grids).tolist()
    mine_probabilities(grids[0], MINES)
    ours, our_time = timed(lambda grid: mine_probabilities(grid, MINES), grids)
    theirs, their_time = timed(lambda view: ms_toollib.cal_probability_onboard(view, float(MINES))[0], views)
    difference = np.abs(np.array(ours) - np.array(theirs))[grids == HIDDEN].max()
    print(f"{len(grids):,} positions of {GAMES} expert games, largest difference {difference:.1e}")
    for name, seconds in ("mine_probabilities", our_time), ("ms_toollib", their_time):
        print(f"{name}: {seconds / len(grids) * 1e6:,.1f} µs per position")

    mid_game = grids[np.abs((grids == HIDDEN).mean(axis=(1, 2)) - 0.6) < 0.2][::5]
    sample_boards(grids[0], MINES, 1)
    counting = timed(lambda grid: mine_probabilities(grid, MINES), mid_game)[1]
    drawing = timed(lambda grid: len(sample_boards(grid, MINES, SAMPLES, seed)), mid_game)[1] / SAMPLES
    print(
        f"sample_boards, {SAMPLES:,} at a time on {len(mid_game)} mid-game positions: "
        f"{drawing / len(mid_game) * 1e6:.2f} µs per board, {drawing / counting:.2f} of a mine_probabilities"
    )

    _, seconds = timed(lambda games: play(players.solver, {}, seed, games), [PACE_GAMES])
    print(f"solver: {PACE_GAMES / seconds:.0f} expert games per CPU second, with the environment")

    find_board(16, 30, MINES, 3, 3, "zero", 0)
    _, seconds = timed(lambda key: find_board(16, 30, MINES, 3, 3, "zero", key), range(NO_GUESS_BOARDS))
    print(f"no-guess expert board: {seconds / NO_GUESS_BOARDS * 1e3:.2f} ms")


if __name__ == "__main__":
    main()
