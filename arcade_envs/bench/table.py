"""A report for the terminal, and the words in which it and the plot give settings and figures."""

import math
import sys
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from arcade_envs._util.words import counted, printable
from arcade_envs.bench.outcomes import FAILURES, OUTCOME_NAMES
from arcade_envs.bench.results import Result, differences
from arcade_envs.bench.statistics import Interval
from arcade_envs.loading.conditions import notable_arguments

Settings = dict[str, Any]

_CAUSES_SHOWN = 5
_WIDTH_OF_TEXT = 160
_RULE = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)  # under the headings, in any encoding
_COUNT_HEADINGS = {
    "illegal_moves": "illegal",
    "cut_replies": "cut",
    "refusals": "refused",
    "prompt_tokens": "tokens in",
    "completion_tokens": "tokens out",
}


def conditions(settings: Settings) -> tuple[str, str]:
    """Two lines that say what was measured."""
    if "puzzles" in settings:
        return printable(f"{settings['puzzles']['name']}, {counted(settings['episodes'], 'puzzle')}"), ""
    env_id, boards = settings["env_id"], settings["boards"]
    arguments = notable_arguments(env_id, settings["env_kwargs"])
    if boards:
        arguments.insert(0, f"{counted(len(boards), 'given board')} with a safe cell opened")
    title = f"{env_id}, {counted(settings['episodes'], 'episode')}, seed {settings['seed']}"
    return printable(title), printable(", ".join(arguments))


def levels_of(settings: Settings) -> list[int]:
    """The level of each episode, if they are puzzles."""
    return settings["puzzles"]["levels"] if "puzzles" in settings else []


def measure(settings: Settings, metric: str) -> str:
    return "solved %" if "puzzles" in settings else "win rate %" if metric == "win_rate" else "score"


def figure(value: float, metric: str, sign: str = "") -> str:
    """A score, or a win rate in percent."""
    if math.isnan(value):
        return "n/a"
    return f"{100 * value:{sign}.2f}" if metric == "win_rate" else f"{value:{sign},.1f}"


def span(interval: Interval, metric: str, sign: str = "") -> str:
    return "n/a" if math.isnan(interval[0]) else " to ".join(figure(end, metric, sign) for end in interval)


def table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    """Names in the first column, and figures in the others."""
    figures = (Column(_text(heading), justify="right", no_wrap=True) for heading in headings[1:])
    names = Column(_text(headings[0]), overflow="fold")
    made = Table(names, *figures, box=_RULE, show_edge=False, pad_edge=False)
    for row in rows:
        made.add_row(*map(_text, row))
    return made


def as_text(renderable: RenderableType, width: int = _WIDTH_OF_TEXT) -> str:
    console = Console(width=width, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(renderable)
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def render(settings: Settings, results: list[Result]) -> Group:
    title, arguments = conditions(settings)
    parts: list[RenderableType] = [_text(title, "bold"), *([_text(arguments)] if arguments else [])]
    for result, entrant in zip(results, settings["entrants"], strict=True):
        if "description" in entrant:
            parts.append(_text(f"{result.agent}: {entrant['description']}"))
    for make in (_means, _levels, _differences, _endings, _gaps, _language_models):
        if (made := make(settings, results)).row_count:
            parts += ["", made]
    for result in results:
        if result.failures:
            parts += ["", *map(_text, _failures(result))]
    return Group(*parts)


def _means(settings: Settings, results: list[Result]) -> Table:
    rows = ([each.agent, *_estimate(each), _duration(each.seconds_per_move)] for each in results)
    return table(["entrant", measure(settings, results[0].metric), "95% interval", "time per move"], rows)


def _levels(settings: Settings, results: list[Result]) -> Table:
    rows = (
        [result.agent, str(level), f"{part.episodes:,}", *_estimate(part)]
        for result in results
        for level, part in result.by_level(levels_of(settings)).items()
    )
    return table(["entrant", "level", "puzzles", "solved %", "95% interval"], rows)


def _differences(settings: Settings, results: list[Result]) -> Table:
    metric = results[0].metric
    rows = (
        [f"{agent} - {baseline}", figure(mean, metric, "+"), span(interval, metric, "+")]
        for agent, baseline, mean, interval in differences(results)
    )
    return table(["on the same games", "difference", "95% interval"], rows)


def _endings(settings: Settings, results: list[Result]) -> Table:
    """The counts of the outcomes, unless the win rates already tell them all."""
    counts = [result.outcomes for result in results]
    asked = ("forced_guess", "blunder") if settings["grade"] else ()
    shown = [name for name in OUTCOME_NAMES if name in asked or any(count.get(name) for count in counts)]
    rows = (
        [result.agent, *(f"{count.get(name, 0):,}" for name in shown)]
        for result, count in zip(results, counts, strict=True)
        if set(shown) - {"won", "lost"}
    )
    return table(["entrant", *(name.replace("_", " ") for name in shown)], rows)


def _gaps(settings: Settings, results: list[Result]) -> Table:
    reference, metric = settings.get("reference"), results[0].metric
    rows = (
        [f"{result.agent}: {skill}", figure(result.gap[skill], metric, "+"), span(interval, metric, "+")]
        for result, entrant in zip(results, settings["entrants"], strict=True)
        if entrant["source"] != reference or any(result.gap.values())  # a user's function may share its name
        for skill, interval in result.gap_intervals.items()
    )
    return table([f"gap to {reference}", "points lost", "95% interval"], rows)


def _language_models(settings: Settings, results: list[Result]) -> Table:
    rows = []
    for result in results:
        if counts := result.counts:
            chances = counts["safe_chances"]
            share = f"{counts['safe_moves'] / chances:.1%} of {chances:,}" if chances else "n/a"
            others = (f"{counts[name]:,}" if name in counts else "n/a" for name in _COUNT_HEADINGS)
            rows.append([result.agent, share, *others])
    return table(["model", "safe when possible", *_COUNT_HEADINGS.values()], rows)


def _failures(result: Result) -> Iterator[str]:
    kinds = [OUTCOME_NAMES[kind] for kind in FAILURES]
    tally = ", ".join(f"{count:,} {kind}" for kind in kinds if (count := result.outcomes[kind]))
    failed = "was given up after failing in its first" if result.given_up else "failed in"
    yield f"{result.agent} {failed} {counted(len(result.failures), 'episode')} ({tally}):"
    episodes_by_cause = defaultdict(list)
    for episode, cause in sorted(result.failures.items()):
        episodes_by_cause[cause].append(episode)
    commonest = sorted(episodes_by_cause.items(), key=lambda entry: -len(entry[1]))
    for cause, episodes in commonest[:_CAUSES_SHOWN]:
        yield f"  {len(episodes):,} x {cause}; first in episode {episodes[0]}"
    if rest := commonest[_CAUSES_SHOWN:]:
        yield f"  and {counted(len(rest), 'other cause')}, which the JSON and the CSV list"


def _estimate(result: Result) -> tuple[str, str]:
    return figure(result.mean, result.metric), span(result.interval, result.metric)


def _duration(seconds: float) -> str:
    if math.isnan(seconds):
        return "n/a"
    unit, scale = ("s", 1.0) if seconds >= 0.9995 else ("ms", 1e3) if seconds >= 0.9995e-3 else ("us", 1e6)
    return f"{seconds * scale:.3g} {unit}"


def _text(text: str, style: str = "") -> Text:
    """Brackets are no markup in it, and what would steer the terminal or cannot be encoded is escaped."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(printable(text).encode(encoding, "backslashreplace").decode(encoding), style)
