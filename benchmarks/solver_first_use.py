"""The solver's first use on an empty cache, as a ratio to another checkout's. The two take turns.

git worktree add ../release 822da0f
python -m benchmarks.solver_first_use ../release
"""

import argparse
import os
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np

HERE = Path(__file__).parents[1]
START = """
import time
import numpy as np
from arcade_envs.minesweeper import best_move, mine_probabilities
from arcade_envs.minesweeper.solver.no_guess import find_board

def hint(corner, rows, cols, mines):
    grid = np.full((rows, cols), 9)
    grid[0, 0] = corner
    best_move(grid, mines), mine_probabilities(grid, mines)
"""
RUNS = [
    {
        "a hint with a safe cell": "hint(0, 16, 30, 99)",
        "and one with a guess": "hint(1, 16, 30, 99)",
        "and one in an endgame": "hint(1, 3, 4, 3)",
    },
    {"a no-guess board": "find_board(16, 30, 99, 3, 3, 'zero', 0)"},
]
"""Each is one fresh process."""


def seconds(checkout: Path, calls: dict[str, str]) -> list[float]:
    """The CPU time from the start of Python to the end of each call."""
    script = START + "".join(f"\n{call}\nprint(time.process_time())" for call in calls.values())
    with tempfile.TemporaryDirectory() as cache:
        variables = {**os.environ, "NUMBA_CACHE_DIR": cache, "PYTHONPATH": str(checkout)}
        output = subprocess.check_output([sys.executable, "-c", script], cwd=checkout, env=variables)
    return list(map(float, output.split()))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("other", type=Path, help="another checkout")
    parser.add_argument("--rounds", type=int, default=3, choices=range(1, 10))
    arguments = parser.parse_args()
    other = arguments.other.resolve()
    if not (other / "arcade_envs").is_dir():
        parser.error(f"{other} is no checkout of arcade_envs")
    print("| first use | CPU seconds | the other | ratio |\n|---|--:|--:|--:|")
    for calls in RUNS:
        rounds = [[seconds(checkout, calls) for checkout in (HERE, other)] for _ in range(arguments.rounds)]
        for name, ours, theirs in zip(calls, *np.median(rounds, axis=0), strict=True):
            print(f"| {name} | {ours:.1f} | {theirs:.1f} | {ours / theirs:.2f} |", flush=True)


if __name__ == "__main__":
    main()
