"""How the table and the plot put settings and figures into words."""

import math
from typing import Any

from arcade_envs.bench.statistics import Interval
from arcade_envs.loading.conditions import notable_arguments


def conditions(settings: dict[str, Any]) -> tuple[str, str]:
    """Two lines that say what was measured."""
    env_id, boards = settings["env_id"], settings["boards"]
    arguments = notable_arguments(env_id, settings["env_kwargs"])
    if boards:
        arguments.insert(0, f"{counted(len(boards), 'given board')} with a safe cell opened")
    title = f"{env_id}, {counted(settings['episodes'], 'episode')}, seed {settings['seed']}"
    return title, ", ".join(arguments)


def counted(count: int, noun: str) -> str:
    return f"{count:,} {noun}{'' if count == 1 else 's'}"


def figure(value: float, metric: str, sign: str = "") -> str:
    """A score, or a win rate in percent."""
    if math.isnan(value):
        return "n/a"
    return f"{100 * value:{sign}.2f}" if metric == "win_rate" else f"{value:{sign},.1f}"


def span(interval: Interval, metric: str, sign: str = "") -> str:
    return "n/a" if math.isnan(interval[0]) else " to ".join(figure(end, metric, sign) for end in interval)


def duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "n/a"
    unit, scale = ("s", 1.0) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("us", 1e6)
    return f"{seconds * scale:.3g} {unit}"
