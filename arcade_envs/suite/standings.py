"""Methods side by side on the suite, with the statistics of Agarwal et al. (2021)."""

import dataclasses
import math
from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from typing import Any

import numpy as np
from scipy import stats  # type: ignore[import-untyped]

from arcade_envs._util.words import printable
from arcade_envs.bench.statistics import Interval
from arcade_envs.suite.curves import Curve
from arcade_envs.suite.problems import PROBLEMS
from arcade_envs.suite.tables import Table

FEWEST_SEEDS = 3
"""For an interval. Resampling two seeds gives little more than their range."""
_RESAMPLES = 20_000

Statistic = Callable[..., Any]
"""From one array per stratum, with the seeds along its last axis, to a figure for each leading index."""


def interquartile_mean(*problems: np.ndarray) -> Any:
    """The mean of the middle half of all scores. Each problem weighs the same, however many seeds it has."""
    common = math.lcm(*(scores.shape[-1] for scores in problems))
    evened = [np.repeat(scores, common // scores.shape[-1], axis=-1) for scores in problems]
    return stats.trim_mean(np.concatenate(evened, axis=-1), 0.25, axis=-1)


def probability_of_improvement(*problems: np.ndarray) -> Any:
    """That a run of one method beats a run of another on a random problem. A tie counts as half.

    The first half of `problems` are the first method's scores, and the second half the other's.
    """
    pairs = zip(problems[: len(problems) // 2], problems[len(problems) // 2 :], strict=True)
    signs = [np.sign(ours[..., :, None] - theirs[..., None, :]).mean(axis=(-2, -1)) for ours, theirs in pairs]
    return (np.mean(signs, axis=0) + 1) / 2


def bootstrap_interval(
    statistic: Statistic, strata: Sequence[np.ndarray], resamples: int = _RESAMPLES
) -> Any:
    """The 95% percentile interval when each stratum's seeds are resampled, or None with too few of them."""
    if min(stratum.shape[-1] for stratum in strata) < FEWEST_SEEDS:
        return None
    low, high = stats.bootstrap(
        strata,
        lambda *resampled, axis: statistic(*resampled),
        n_resamples=resamples,
        batch=1000,
        axis=-1,
        method="percentile",
        random_state=np.random.default_rng(0),  # the same files always give the same table
    ).confidence_interval
    return low, high


@dataclasses.dataclass
class Method:
    name: str
    curves: dict[str, list[Curve]]
    """By problem, in the order of the seeds."""

    @cached_property
    def scores(self) -> dict[str, np.ndarray]:
        return {name: np.array([curve.last_score for curve in seeds]) for name, seeds in self.curves.items()}

    @property
    def lacking(self) -> list[str]:
        return [name for name in PROBLEMS if name not in self.curves]

    @property
    def short(self) -> list[str]:
        return [name for name, seeds in self.curves.items() if not all(curve.finished for curve in seeds)]

    @property
    def complete(self) -> bool:
        return not self.lacking and not self.short


class Standings:
    def __init__(self, curves: Iterable[Curve], baseline: str | None = None) -> None:
        self.methods = {name: Method(name, by_problem) for name, by_problem in _sorted(curves).items()}
        if baseline is not None and baseline not in self.methods:
            raise ValueError(f"the baseline {baseline!r} is none of the methods {list(self.methods)}")
        self.baseline = baseline

    @cached_property
    def document(self) -> dict[str, Any]:
        return {
            "kind": "suite",
            "baseline": self.baseline,
            "methods": {name: self._entry(method) for name, method in self.methods.items()},
        }

    def _entry(self, method: Method) -> dict[str, Any]:
        iqm = interval = chance = chance_interval = None
        if method.complete:
            ours = list(method.scores.values())
            iqm, interval = interquartile_mean(*ours), bootstrap_interval(interquartile_mean, ours)
            if self.baseline not in (None, method.name) and (other := self.methods[self.baseline]).complete:
                both = [*ours, *other.scores.values()]
                chance = probability_of_improvement(*both)
                chance_interval = bootstrap_interval(probability_of_improvement, both)
        return {
            "iqm": iqm,
            "interval": interval,
            "improvement": chance,
            "improvement_interval": chance_interval,
            "scores": {name: scores.tolist() for name, scores in method.scores.items()},
            "seeds": {name: [curve.seed for curve in seeds] for name, seeds in method.curves.items()},
            "lacking": method.lacking,
            "short": method.short,
        }

    @property
    def table(self) -> Table:
        against = [] if self.baseline is None else [f"chance to beat {self.baseline}"]
        rows, notes = (
            [],
            [
                "Scores are means over seeds, with random play as 0 and the reference player as 1. "
                "IQM is the interquartile mean of all runs, and brackets hold 95% intervals."
            ],
        )
        for name, entry in self.document["methods"].items():
            fewest, *_, most = sorted(2 * [len(seeds) for seeds in entry["seeds"].values()])
            row = [name, f"{fewest}" if fewest == most else f"{fewest} to {most}"]
            for problem in PROBLEMS:
                mean = f"{np.mean(entry['scores'][problem]):.2f}" if problem in entry["scores"] else "none"
                row.append(f"{mean} (short)" if problem in entry["short"] else mean)
            row.append(_estimate(entry["iqm"], entry["interval"]))
            rows.append(row + [_estimate(entry["improvement"], entry["improvement_interval"])] * len(against))
            notes += _caveats(self.methods[name], fewest)
        return Table(["method", "seeds", *PROBLEMS, "IQM", *against], rows, notes)


def with_published(curves: list[Curve], published: list[Curve]) -> list[Curve]:
    """A user's own runs of a published method stay a method of their own."""
    taken = {curve.method for curve in curves}
    return curves + [
        dataclasses.replace(curve, method=f"{curve.method} (published)") if curve.method in taken else curve
        for curve in published
    ]


def _sorted(curves: Iterable[Curve]) -> dict[str, dict[str, list[Curve]]]:
    """By method and problem."""
    curves = list(curves)
    methods: dict[str, dict[str, list[Curve]]] = {curve.method: {} for curve in curves}
    for curve in sorted(curves, key=lambda curve: (list(PROBLEMS).index(curve.problem.name), curve.seed)):
        seeds = methods[curve.method].setdefault(curve.problem.name, [])
        if seeds and seeds[-1].seed == curve.seed:
            raise ValueError(
                f"{seeds[-1].path} and {curve.path} both hold seed {curve.seed} of "
                f"{printable(curve.method)} on {curve.problem.name}"
            )
        seeds.append(curve)
    return methods


def _estimate(value: float | None, interval: Interval | None) -> str:
    if value is None:
        return "n/a"
    return f"{value:.2f} ({interval[0]:.2f} to {interval[1]:.2f})" if interval else f"{value:.2f}"


def _caveats(method: Method, fewest_seeds: int) -> list[str]:
    faults = [f"lacks {', '.join(method.lacking)}"] * bool(method.lacking)
    faults += [f"stopped short of the budget on {', '.join(method.short)}"] * bool(method.short)
    if faults:
        return [f"{method.name} has no overall score, since it {', and '.join(faults)}."]
    if fewest_seeds < FEWEST_SEEDS:
        return [
            f"{method.name} has too few seeds for an interval, which needs {FEWEST_SEEDS} on every problem."
        ]
    return []
