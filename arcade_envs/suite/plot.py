"""The pictures of `compare`: learning curves for the suite, and intervals for reports."""

import textwrap
from functools import partial
from typing import Any

import numpy as np

from arcade_envs._util.extras import needs_extra
from arcade_envs._util.words import printable
from arcade_envs.bench.plot import draw_intervals
from arcade_envs.suite.curves import Curve
from arcade_envs.suite.problems import PROBLEMS
from arcade_envs.suite.reports import Reports
from arcade_envs.suite.standings import Standings, bootstrap_interval

with needs_extra("plot", "a plot"):
    from matplotlib.axes import Axes
    from matplotlib.figure import Figure
    from matplotlib.lines import Line2D
    from matplotlib.ticker import EngFormatter

_DASHES = ("-", "--", ":", "-.")  # Matplotlib has ten colours


def draw(comparison: Standings | Reports) -> Figure:
    return _curves(comparison) if isinstance(comparison, Standings) else _intervals(comparison)


def _curves(standings: Standings) -> Figure:
    canvas = Figure((10, 5.8), layout="constrained")
    panels = dict(zip(PROBLEMS, canvas.subplots(2, 3, sharey=True).flat, strict=True))
    styles: list[dict[str, Any]] = [
        {"color": f"C{index % 10}", "linestyle": _DASHES[index // 10 % len(_DASHES)]}
        for index in range(len(standings.methods))
    ]
    for name, axes in panels.items():
        for level in (0, 1):
            axes.axhline(level, color="0.6", linewidth=0.8, linestyle="--")
        for method, style in zip(standings.methods.values(), styles, strict=True):
            if name in method.curves:
                _draw_seeds(axes, method.curves[name], style)
        axes.set(title=name, xlim=(0, 1.02 * PROBLEMS[name].steps))
        axes.locator_params(axis="x", nbins=4)
        axes.xaxis.set_major_formatter(EngFormatter())
        axes.spines[["right", "top"]].set_visible(False)
    canvas.supxlabel("steps", fontsize=10)
    canvas.supylabel("normalised score: the mean over seeds, with its 95% interval", fontsize=10)
    names = [textwrap.fill(printable(name), 30) for name in standings.methods]
    lines = [Line2D([], [], **style) for style in styles]
    canvas.legend(lines, names, loc="outside upper center", ncols=4, frameon=False)
    return canvas


def _draw_seeds(axes: Axes, seeds: list[Curve], style: dict[str, Any]) -> None:
    """Their mean over the steps that all of them span. Seeds that share no steps are drawn one by one."""
    courses = [curve.course() for curve in seeds]
    steps = np.unique(np.concatenate([own for own, _ in courses]))
    steps = steps[
        (max(own[0] for own, _ in courses) <= steps) & (steps <= min(own[-1] for own, _ in courses))
    ]
    if not len(steps):
        for course in courses:
            axes.plot(*course, marker=".", **style)
        return
    scores = np.stack([np.interp(steps, *course) for course in courses], axis=-1)
    axes.plot(steps, scores.mean(axis=-1), marker="o" if len(steps) == 1 else "", **style)
    if interval := bootstrap_interval(partial(np.mean, axis=-1), [scores], resamples=2000):
        axes.fill_between(steps, *interval, color=style["color"], alpha=0.2, linewidth=4 * (len(steps) == 1))


def _intervals(reports: Reports) -> Figure:
    heights = [len(column.entries) + 0.5 for column in reports.columns.values()]
    canvas = Figure((9, 0.9 * len(heights) + 0.35 * sum(heights)), layout="constrained")
    panels = canvas.subplots(len(heights), squeeze=False, height_ratios=heights)[:, 0]
    for axes, (name, column) in zip(panels, reports.columns.items(), strict=True):
        results = [entry.result for entry in column.entries]
        draw_intervals(axes, [printable(result.agent) for result in results], results, column.metric)
        axes.set_title(textwrap.fill(printable(f"{name}: {column.conditions}"), 90), fontsize=9)
    return canvas
