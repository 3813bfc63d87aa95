"""A report for the terminal."""

import sys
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
_RULE = box.Box("    \n    \n -- \n" + "    \n" * 5, ascii=True)  # under the headings, in any encoding


def as_text(report: Findings) -> str:
    console = Console(width=_WIDTH_OF_TEXT, color_system=None, force_jupyter=False)
    with console.capture() as captured:
        console.print(render(report))
    return "\n".join(line.rstrip() for line in captured.get().splitlines())


def render(report: Findings) -> Group:
    title, arguments = conditions(report.settings)
    parts: list[RenderableType] = [_text(title, "bold"), _text(arguments)]
    for result, entrant in zip(report.results, report.settings["entrants"], strict=True):
        if "description" in entrant:
            parts.append(_text(f"{result.agent}: {entrant['description']}"))
    parts += ["", _results(report)]
    if report.differences:
        parts += ["", _differences(report)]
    if endings := _endings(report):
        parts += ["", endings]
    if models := [result for result in report.results if result.counts]:
        parts += ["", _language_models(models)]
    for result in report.results:
        if result.failures:
            parts += ["", *map(_text, _failures(result))]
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
    shown = [name for name in OUTCOME_NAMES if name in asked or any(count.get(name) for count in counts)]
    if set(shown) <= {"won", "lost"}:
        return None
    rows = (
        [result.agent, *(f"{count.get(name, 0):,}" for name in shown)]
        for result, count in zip(report.results, counts, strict=True)
    )
    return _table(["entrant", *(name.replace("_", " ") for name in shown)], rows)


def _language_models(results: list[Result]) -> Table:
    rows = []
    for result in results:
        safe, chances, *others = result.counts.values()
        share = f"{safe / chances:.1%} of {chances:,}" if chances else "n/a"
        rows.append([result.agent, share, *(f"{count:,}" for count in others)])
    headings = ["model", "safe when possible", "illegal moves", "tokens in", "tokens out"]
    return _table(headings, rows)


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


def _table(headings: Sequence[str], rows: Iterable[Sequence[str]]) -> Table:
    figures = (Column(heading, justify="right", no_wrap=True) for heading in headings[1:])
    names = Column(headings[0], overflow="fold")
    table = Table(names, *figures, box=_RULE, show_edge=False, pad_edge=False)
    for row in rows:
        table.add_row(*map(_text, row))
    return table


def _text(text: str, style: str = "") -> Text:
    """Brackets are no markup in it, and what standard output cannot encode is escaped."""
    encoding = getattr(sys.stdout, "encoding", None) or "utf-8"
    return Text(text.encode(encoding, "backslashreplace").decode(encoding), style)
