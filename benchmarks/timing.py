"""The one stopwatch for us and for every peer. It needs only NumPy, which every peer has."""

import time
from collections.abc import Callable, Sequence
from typing import Any

import numpy as np

BATCH_SIZES = (1, 16, 64, 256, 512, 1024, 2048, 4096)
ROUNDS = 5


def random_actions(choices: int, *shape: int, dtype: Any = np.int64) -> np.ndarray:
    """256 steps' worth, drawn beforehand."""
    return np.random.default_rng(0).integers(0, choices, (256, *shape), dtype=dtype)


def steps_a_second(
    step: Callable[[Any], object],
    actions: Sequence[Any] | np.ndarray,
    batch: int,
    seconds: float,
    clock: Callable[[], float] = time.process_time,
) -> float:
    """The best of a few rounds, since noise only slows. An extra first round warms up."""
    rows, turn, rates = list(actions), 0, []
    for _ in range(1 + ROUNDS):
        start, calls, burst = clock(), 0, 1
        while (spent := clock() - start) < seconds or not calls:
            for row in (part := rows[turn : turn + burst]):
                _held = step(row)  # as a user would, hold a result while the next one is made
            calls, turn = calls + len(part), (turn + len(part)) % len(rows)
            burst += burst * (spent < seconds / 20)  # read the clock seldom, yet stop on time
        rates.append(calls * batch / spent)
    return max(rates[1:])


def short(rate: float) -> str:
    """Three digits and a prefix, such as 54.7 M."""
    return f"{rate / 1e6:.3g} M" if rate >= 999_500 else f"{rate / 1e3:.3g} k"
