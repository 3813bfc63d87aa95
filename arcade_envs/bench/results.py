"""The results of a run, and the figures that follow from them."""

import itertools
import math
from dataclasses import dataclass, field
from typing import Any, NamedTuple

import numpy as np

from arcade_envs.bench import statistics
from arcade_envs.bench.outcomes import FAILURES, OUTCOME_NAMES, TEXT_COUNTS, TEXT_RECORD, Outcome
from arcade_envs.bench.statistics import Interval


@dataclass(frozen=True, eq=False)
class Result:
    """One entrant's episodes."""

    agent: str
    metric: str
    """`"win_rate"` or `"score"`."""
    _records: np.ndarray = field(repr=False)
    failures: dict[int, str] = field(repr=False)
    """The cause of each crash, stall and nonsense answer, by episode."""

    @property
    def episodes(self) -> int:
        return len(self._records)

    @property
    def given_up(self) -> bool:
        """Whether its first episodes all failed, so that the rest are unplayed and it has no mean."""
        return bool((self._records["outcome"] == Outcome.UNPLAYED).any())

    @property
    def per_episode(self) -> dict[str, np.ndarray]:
        """`score`, `moves`, `seconds`, `outcome` and a language model's `counts`, by episode."""
        numbers = {name: self._records[name].copy() for name in self._records.dtype.names or ()}
        return {**numbers, "outcome": np.array(OUTCOME_NAMES, object)[self._records["outcome"]]}

    @property
    def counts(self) -> dict[str, int]:
        """A language model's totals of safe moves, chances to make one, illegal moves and tokens."""
        names = TEXT_COUNTS if self._records.dtype == TEXT_RECORD else ()
        return {name: int(self._records[name].sum()) for name in names}

    @property
    def mean(self) -> float:
        return math.nan if self.given_up else float(self._records["score"].mean())

    @property
    def interval(self) -> Interval:
        scores = self._records["score"]
        if self.given_up:
            return math.nan, math.nan
        if self.metric == "win_rate":
            return statistics.rate_interval(int(scores.sum()), len(scores))
        low, high = statistics.mean_interval(scores)
        return 0.0 if low < 0 <= scores.min() else low, high

    @property
    def seconds_per_move(self) -> float:
        """Over the episodes without a failure. A call for a batch is shared among its games."""
        moves = self._records["moves"][~np.isin(self._records["outcome"], FAILURES)].sum()
        return float(self._records["seconds"].sum() / moves) if moves else math.nan

    @property
    def outcomes(self) -> dict[str, int]:
        """How many episodes ended in each way."""
        counts = np.bincount(self._records["outcome"], minlength=len(OUTCOME_NAMES)).tolist()
        rare = (Outcome.UNPLAYED, Outcome.FORFEITED)  # named only where they occur
        return {OUTCOME_NAMES[kind]: counts[kind] for kind in Outcome if counts[kind] or kind not in rare}


class Difference(NamedTuple):
    """By how much `agent` beats `baseline`, game by game."""

    agent: str
    baseline: str
    mean: float
    interval: Interval


@dataclass(frozen=True, eq=False)
class Findings:
    settings: dict[str, Any]
    """Everything that decides the results."""
    execution: dict[str, Any] = field(repr=False)
    """Where and how they were computed, which matters only to the times."""
    results: list[Result]

    @property
    def differences(self) -> list[Difference]:
        """Each entrant against each one that was named after it."""
        finished = [result for result in self.results if not result.given_up]
        return [_difference(*pair) for pair in itertools.combinations(finished, 2)]


def _difference(first: Result, second: Result) -> Difference:
    gaps = first._records["score"] - second._records["score"]
    if first.metric == "win_rate":
        interval = statistics.paired_rate_interval(int((gaps > 0).sum()), int((gaps < 0).sum()), len(gaps))
    else:
        interval = statistics.mean_interval(gaps)
    return Difference(first.agent, second.agent, float(gaps.mean()), interval)
