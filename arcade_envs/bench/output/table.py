"""A report for the terminal."""

import io
from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence

from rich import box
from rich.console import Console, Group, RenderableType
from rich.table import Column, Table
from rich.text import Text

from arcade_envs.bench.outcomes import FAILURES, OUTCOME_NAMES
from arcade_envs.bench.output.wording import conditions, counted, duration, figure, span
from arcade_envs.bench.results import Findings, Result

_CAUSES_SHOWN = 5
_WIDTH_OF_TEXT = 160


def as_text(report: Findings) -> str:
    text = io.StringIO()
    Console(file=text, width=_WIDTH_OF_TEXT, color_system=None, force_jupyter=False).print(render(report))
    return "\n".join(line.rstrip() for line in text.getvalue().splitlines())


def render(report: Findings) -> Group:
    title, arguments = conditions(report.settings)
    parts: list[RenderableType] = [Text(title, "bold"), Text(arguments), "", _results(report)]
    if report.differences:
        parts += ["", _differences(report)]
    if endings := _endings(report):
        parts += ["", endings]
    for result in report.results:
        if result.failures:
            parts += ["", *map(Text, _failures(result))]
    return Group(*parts)


def _results(report: Findings) -> Table:
    metric = report.results[0].metric
    headings = ["entrant", "win rate %" if metric == "win_rate" else "score", "95% interval", "time per move"]
    rows = (
        [each.agent, figure(each.mean, metric), span(each.interval, metric), duration(each.seconds_per_move)]
        for each in report.results
    )
    return _table(headings, rows)


def _differences(report: Findings) -> Table:
    metric = report.results[0].metric
    rows = (
        [f"{agent} - {baseline}", figure(mean, metric, "+"), span(interval, metric, "+")]
        for agent, baseline, mean, interval in report.differences
    )
    return _table(["on the same games", "difference", "95% interval"], rows)


def _endings(report: Findings) -> Table | None:
    """The counts of the outcomes, unless the win rates already tell them all."""
    counts = [result.outcomes for result in report.results]
    asked = ("forced_guess", "blunder") if report.settings["grade"] else ()
    shown = [name for name in counts[0] if name in asked or any(count[name] for count in counts)]
    if set(shown) <= {"won", "lost"}:
        return None
    rows = (
        [result.agent, *(f"{count[name]:,}" for name in shown)]
        for result, count in zip(report.results, counts, strict=True)
    )
    return _table(["entrant", *(name.replace("_", " ") for name in shown)], rows)


def _failures(result: Result) -> Iterator[str]:
    kinds = [OUTCOME_NAMES[kind] for kind in FAILURES]
    tally = ", ".join(f"{count:,} {kind}" for kind in kinds if (count := result.outcomes[kind]))
    yield f"{result.agent} failed in {counted(len(result.failures), 'episode')} ({tally}):"
    episodes_by_cause = defaultdict(list)
    for episode, cause in sorted(result.failures.items()):
        episodes_by_cause[cause].append(episode)
    commonest = sorted(episodes_by_cause.items(), key=lambda entry: -len(entry[1]))
    for cause, episodes in commonest[:_CAUSES_SHOWN]:
        yield f"  {len(episodes):,} x {cause}; first in episode {episodes[0]}"
    if rest := commonest[_CAUSES_SHOWN:]:
        yield f"  and {counted(len(rest), 'other cause')}, which the JSON and the CSV list"


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    figures = (Column(heading, justify="right", no_wrap=True) for heading in headings[1:])
    names = Column(headings[0], overflow="fold")
    table = Table(names, *figures, box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(Text, row))  # as Text, in which brackets are not markup
    return table
