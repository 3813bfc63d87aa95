"""How fast `text.puzzles` is, and what guessing scores on `text.test_set()`.

Usage: python -m benchmarks.puzzles [--puzzles N] [--training N]
"""

import argparse
import time
from collections import Counter
from collections.abc import Callable
from typing import Any

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from arcade_envs import text
from arcade_envs.minesweeper import mine_probabilities
from arcade_envs.minesweeper.codes import HIDDEN

SEED = 2024
EVEN = dict.fromkeys(text.LEVELS, 1)
CASES: dict[str, dict[str, Any]] = {
    "beginner": {},
    "beginner, even levels": {"mix": EVEN},
    "beginner, even difficulties": {"mix": dict.fromkeys(text.DIFFICULTIES, 1)},
    "18 mines, even levels": {"mix": EVEN, "mines": 18},
}
_EDGE = HIDDEN + 1

Guesser = Callable[[np.ndarray], Any]
"""From the 3 x 3 neighbourhoods of the hidden cells to its liking for each. It draws among the best."""


def speeds(count: int) -> None:
    text.puzzles(1, SEED)  # loads the compiled code
    for name, arguments in CASES.items():
        start = time.process_time()
        rows = text.puzzles(count, SEED, **arguments)
        rate = count / (time.process_time() - start)
        found = Counter(row["level"] for row in rows)
        shares = ", ".join(f"{found[level] / count:.0%}" for level in text.LEVELS)
        print(f"{name}: {rate:,.0f} puzzles per CPU second; by level {shares}")


def hidden_cells(row: dict[str, Any]) -> tuple[np.ndarray, np.ndarray]:
    """The neighbourhood of each hidden cell, and whether the cell is certainly safe."""
    grid = np.array(row["grid"], np.int8)
    around = sliding_window_view(np.pad(grid, 1, constant_values=_EDGE), (3, 3))[grid == HIDDEN]
    return around.reshape(-1, 9), mine_probabilities(grid, row["mines"])[grid == HIDDEN] == 0


def lookup_table(training: list[dict[str, Any]]) -> Guesser:
    """It likes a cell by how often its neighbourhood was that of a safe cell."""
    seen: Counter[bytes] = Counter()
    safe: Counter[bytes] = Counter()
    for around, is_safe in map(hidden_cells, training):
        seen.update(map(bytes, around))
        safe.update(map(bytes, around[is_safe]))
    usual = safe.total() / seen.total()
    return lambda around: np.array([(safe[key] + usual) / (seen[key] + 1) for key in map(bytes, around)])


def baselines(training: int) -> None:
    """The exact chance that each guesser draws a safe cell, averaged over each level."""
    rows = text.test_set()
    guessers: dict[str, Guesser] = {
        "random hidden cell": lambda around: np.zeros(len(around)),
        "random cell next to a clue": lambda around: (around < HIDDEN).any(axis=1),
        "lookup table": lookup_table(text.puzzles(training, SEED, mix=EVEN, mines=rows[0]["mines"])),
    }
    levels, cells = np.array([row["level"] for row in rows]), list(map(hidden_cells, rows))
    for name, guesser in guessers.items():
        likings = [(guesser(around), is_safe) for around, is_safe in cells]
        chances = np.array([is_safe[liking == liking.max()].mean() for liking, is_safe in likings])
        by_level = ", ".join(f"{chances[levels == level].mean():.2f}" for level in text.LEVELS)
        print(f"{name}: {chances.mean():.2f}; by level {by_level}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--puzzles", type=int, default=2000, help="for each speed, or 0 for no speeds")
    parser.add_argument("--training", type=int, default=20_000, help="for the table, or 0 for no baselines")
    arguments = parser.parse_args()
    if arguments.puzzles:
        speeds(arguments.puzzles)
    if arguments.training:
        baselines(arguments.training)


if __name__ == "__main__":
    main()
