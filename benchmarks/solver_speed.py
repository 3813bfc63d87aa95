"""The speeds of docs/solver.md, in CPU time on one core: `python -m benchmarks.solver_speed`.

Probabilities, ms_toollib and proofs get every position of the same expert games, one call a position.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import ms_toollib
import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper import explain, mine_probabilities, players, sample_boards
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.solver.no_guess import find_board
from arcade_envs.random import derive_seed
from benchmarks.solver_wins import ENV_ID, SEED, play
from benchmarks.timing import QUICK, one_core, print_table

Rows = Iterator[tuple[str, str]]

MINES, SAMPLES, TOOLLIB_HIDDEN = 99, 1000, 10
FIRST_USE = """
import time
import numpy as np
from arcade_envs.minesweeper import {function}
grid = np.pad([[1]], ((0, 15), (0, 29)), constant_values=9)
start = time.process_time()
{function}(grid, 99)
print(time.process_time() - start)
"""


def positions(seed: int, games: int) -> np.ndarray:
    policy = players.solver(Setup.of(ENV_ID))
    envs = gym.make_vec(ENV_ID, games, obs_type="grid", autoreset_mode="Disabled")
    grids, _ = envs.reset(seed=range(seed, seed + games))  # type: ignore[arg-type]
    running, seen = np.ones(games, bool), []
    while running.any():
        grids, _, terminated, truncated, _ = envs.step(policy(grids, np.arange(games)))
        running &= ~(terminated | truncated)
        seen.append(grids[running])
    return np.concatenate(seen)


def timed(function: Callable[[Any], Any], inputs: Iterable[Any]) -> tuple[list[Any], float]:
    """The results, and the mean CPU seconds of a call."""
    start = time.process_time()
    results = [function(value) for value in inputs]
    return results, (time.process_time() - start) / len(results)


def on_positions(seed: int, games: int) -> Rows:
    grids = positions(seed, games)
    views = np.where(grids == HIDDEN, TOOLLIB_HIDDEN, grids).tolist()
    sample_boards(grids[0], MINES, 1)  # so that compiling is not timed
    ours, seconds = timed(lambda grid: mine_probabilities(grid, MINES), grids)
    yield (
        f"`mine_probabilities`, over the {len(grids):,} positions of {games} games",
        f"{seconds * 1e6:.0f} µs",
    )
    theirs, seconds = timed(lambda view: ms_toollib.cal_probability_onboard(view, float(MINES))[0], views)
    difference = np.abs(np.array(ours) - np.array(theirs))[grids == HIDDEN].max()
    yield f"`ms_toollib`, with results within {difference:.0e} of ours", f"{seconds * 1e6:.0f} µs"
    proving = [timed(lambda grid: explain(grid, MINES), [grid])[1] for grid in grids]
    median, slow = np.percentile(proving, [50, 99]) * 1e3
    yield "`explain`: the median, and the 99th percentile", f"{median:.1f} ms, {slow:.1f} ms"
    seconds = timed(lambda grid: len(sample_boards(grid, MINES, SAMPLES, seed)), grids[::20])[1] / SAMPLES
    yield f"a board of `sample_boards`, {SAMPLES:,} at a time", f"{seconds * 1e6:.1f} µs"


def on_games(seed: int, games: int, side: int) -> Rows:
    seconds = timed(lambda count: play(players.solver, {}, seed, count), [games])[1] / games
    yield "a game of `solver`, with the environment", f"{seconds * 1e3:.2f} ms"
    rules = {"rows": side, "cols": side, "mines": side**2 // 10, "first_click": "zero"}
    play(players.solver, rules, 0, 1)
    seconds = timed(lambda each: play(players.solver, rules, each, 1), range(seed, seed + 5))[1]
    yield f"the same on {side} x {side} with 10% mines", f"{seconds * 1e3:.0f} ms"
    find_board(16, 30, MINES, 3, 3, "zero", 0)
    seconds = timed(lambda key: find_board(16, 30, MINES, 3, 3, "zero", key), range(games))[1]
    yield "a no-guess board", f"{seconds * 1e3:.2f} ms"


def first_call(function: str, checkout: Path) -> float:
    """In a new process, on an empty cache."""
    with tempfile.TemporaryDirectory() as cache:
        variables = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
        command = [sys.executable, "-c", FIRST_USE.format(function=function)]
        return float(subprocess.check_output(command, cwd=checkout, env=variables))


def on_first_use(other: Path | None, quick: bool) -> Rows:
    here = Path(__file__).parents[1]
    yield "the first `explain`", f"{first_call('explain', here) * 1e3:.0f} ms"
    if quick:
        return
    rounds = [[first_call("mine_probabilities", each) for each in (here, other) if each] for _ in range(3)]
    ours, *theirs = np.median(rounds, axis=0)
    beside = "".join(f", {ours / seconds:.2f} of the other checkout's {seconds:.1f} s" for seconds in theirs)
    yield "the first `mine_probabilities`, which compiles", f"{ours:.1f} s{beside}"
    yield "the first guess of `best_move`, which compiles", f"{first_call('best_move', here):.1f} s"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--beside", type=Path, help="another checkout, to compare the first use with")
    parser.add_argument("--quick", **QUICK)
    arguments = parser.parse_args()
    other, quick, seed = (
        arguments.beside and arguments.beside.resolve(),
        arguments.quick,
        derive_seed(SEED, 100),
    )
    if other and (quick or not (other / "arcade_envs").is_dir()):
        parser.error("--beside takes a checkout of arcade_envs, and does not go with --quick")
    parts = (
        on_positions(seed, 1 if quick else 50),
        on_games(seed, *((5, 12) if quick else (3000, 100))),
        on_first_use(other, quick),
    )
    with one_core():
        print_table(("on expert", "CPU time"), (row for part in parts for row in part))


if __name__ == "__main__":
    main()
