"""The one stopwatch for us and for every peer. It needs only NumPy, which every peer has."""

import time
from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import numpy as np

BATCH_SIZES = (1, 16, 64, 256, 512, 1024, 2048, 4096)
ROUNDS = 20

Clock = Callable[[], float]
Measurement = tuple[str, int, float]
"""A name, a batch size and steps per second."""


@dataclass
class Case:
    """Something to time: `step` takes each row of `actions` in turn, around and around."""

    name: str
    batch: int
    step: Callable[[Any], object]
    actions: Sequence[Any] | np.ndarray
    steps_a_slot: int = 1
    """In one call of `step`."""
    turn: int = 0

    def steps_a_second(self, seconds: float, clock: Clock) -> float:
        rows, step = list(self.actions), self.step
        start, calls, burst = clock(), 0, 1
        while (spent := clock() - start) < seconds or not calls:
            for row in (part := rows[self.turn : self.turn + burst]):
                _held = step(row)  # as a user would, hold a result while the next one is made
            calls, self.turn = calls + len(part), (self.turn + len(part)) % len(rows)
            burst += burst * (spent < seconds / 20)  # read the clock seldom, yet stop on time
        return calls * self.batch * self.steps_a_slot / spent


def race(cases: Sequence[Case], seconds: float, clock: Clock = time.process_time) -> np.ndarray:
    """Steps a second, as (rounds, cases), after a round that warms up.

    The cases take turns, so that a busy spell on a shared machine falls on all of them alike.
    """
    return np.array([[case.steps_a_second(seconds, clock) for case in cases] for _ in range(1 + ROUNDS)])[1:]


def best_rates(cases: Sequence[Case], seconds: float) -> Iterator[Measurement]:
    """Each case's best round, since noise only slows."""
    for case, rate in zip(cases, race(cases, seconds).max(axis=0), strict=True):
        yield case.name, case.batch, rate


def random_actions(choices: int, *shape: int, dtype: Any = np.int64) -> np.ndarray:
    """256 steps' worth, drawn beforehand."""
    return np.random.default_rng(0).integers(0, choices, (256, *shape), dtype=dtype)


def short(rate: float) -> str:
    """Three digits and a prefix, such as 54.7 M."""
    if rate < 999.5:
        return f"{rate:.3g}"
    return f"{rate / 1e6:.3g} M" if rate >= 999_500 else f"{rate / 1e3:.3g} k"
