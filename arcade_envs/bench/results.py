"""The results of a run, and the figures that follow from them."""

import itertools
import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from arcade_envs.bench import statistics
from arcade_envs.bench.outcomes import FAILURES, GAP, OUTCOME_NAMES, TEXT_COUNTS, Outcome, to_columns
from arcade_envs.bench.statistics import Interval

_RARE = (Outcome.UNPLAYED, Outcome.FORFEITED, Outcome.UNANSWERED)  # named only where they occur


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
        """`score`, `moves`, `seconds` and `outcome` by episode, and likewise any `counts` and `gap`."""
        return to_columns(self._records)

    @property
    def counts(self) -> dict[str, int]:
        """A language model's totals of safe moves, chances to make one, tokens and failed replies."""
        return {name: int(self._records[name].sum()) for name in self._fields if name in TEXT_COUNTS}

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
    def gap(self) -> dict[str, float]:
        """With `grade`: the share of games that each skill costs. They add up to the reference's lead."""
        return {skill: float(gains.mean()) for skill, gains in self._gains.items()}

    @property
    def gap_intervals(self) -> dict[str, Interval]:
        return {skill: _paired_interval(gains, self.metric) for skill, gains in self._gains.items()}

    @property
    def seconds_per_move(self) -> float:
        """Over the episodes without a failure. A call for a batch is shared among its games."""
        moves = self._records["moves"][~np.isin(self._records["outcome"], FAILURES)].sum()
        return float(self._records["seconds"].sum() / moves) if moves else math.nan

    @property
    def outcomes(self) -> dict[str, int]:
        """How many episodes ended in each way."""
        counts = np.bincount(self._records["outcome"], minlength=len(OUTCOME_NAMES)).tolist()
        return {OUTCOME_NAMES[kind]: counts[kind] for kind in Outcome if counts[kind] or kind not in _RARE}

    def by_level(self, levels: Sequence[int]) -> dict[int, "Result"]:
        """Given the level of each episode, the result on each level alone."""
        each = np.asarray(levels)
        return {
            level: Result(self.agent, self.metric, self._records[each == level], {})
            for level in sorted(set(levels))
        }

    @property
    def _fields(self) -> tuple[str, ...]:
        return self._records.dtype.names or ()

    @property
    def _gains(self) -> dict[str, np.ndarray]:
        return {name.removeprefix(GAP): self._records[name] for name in self._fields if name.startswith(GAP)}


class Difference(NamedTuple):
    """By how much `agent` beats `baseline`, game by game."""

    agent: str
    baseline: str
    mean: float
    interval: Interval


def difference(first: Result, second: Result) -> Difference:
    """Of two entrants that played the same games."""
    gains = first._records["score"] - second._records["score"]
    return Difference(first.agent, second.agent, float(gains.mean()), _paired_interval(gains, first.metric))


def differences(results: Sequence[Result]) -> list[Difference]:
    """Each entrant against each one that was named after it."""
    finished = [result for result in results if not result.given_up]
    return [difference(*pair) for pair in itertools.combinations(finished, 2)]


def _paired_interval(gains: np.ndarray, metric: str) -> Interval:
    if metric == "win_rate":
        return statistics.paired_rate_interval(int((gains > 0).sum()), int((gains < 0).sum()), len(gains))
    return statistics.mean_interval(gains)
