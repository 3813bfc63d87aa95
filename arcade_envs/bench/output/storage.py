"""A report as JSON, which holds all of it, and as CSV, with a row for each episode of each entrant."""

import csv
import json
import os
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util.files import replacing
from arcade_envs.bench.outcomes import from_columns
from arcade_envs.bench.results import Findings, Result

Destination = str | os.PathLike[str]

FORMAT = "arcade-envs-report"
VERSION = 2
"""It added language models and unplayed episodes. A report with neither is written as version 1."""


def write_json(report: Findings, path: Destination) -> None:
    document: dict[str, Any] = {
        "format": FORMAT,
        "version": 2 if any(result.counts or result.given_up for result in report.results) else 1,
        "settings": report.settings,
        "execution": report.execution,
        "differences": [difference._asdict() for difference in report.differences],
        "results": [_entry(result) for result in report.results],
    }
    document = json.loads(json.dumps(document), parse_constant=lambda _: None)  # strict JSON has no NaN
    for entry, result in zip(document["results"], report.results, strict=True):
        entry["per_episode"] = result.per_episode
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="\n") as file:
        json.dump(document, file, indent=2, default=np.ndarray.tolist)


def read_json(path: Destination) -> Findings:
    try:
        document = json.loads(Path(path).read_bytes())
        if not isinstance(document, dict) or document.get("format") != FORMAT:
            raise ValueError(f"its 'format' is not {FORMAT!r}")
        if document["version"] not in (1, VERSION):
            raise ValueError(f"it has version {document['version']!r}, but only 1 and 2 are known")
        results = [_result(entry) for entry in document["results"]]
        if {result.episodes for result in results} != {document["settings"]["episodes"]}:
            raise ValueError("its results do not have the number of episodes in its settings")
        return Findings(document["settings"], document["execution"], results)
    except KeyError as error:
        raise ValueError(f"cannot read the report {path}: it lacks {error}") from None
    except (ValueError, TypeError, AttributeError, OverflowError, RecursionError) as error:
        raise ValueError(f"cannot read the report {path}: {error}") from None


def write_csv(report: Findings, path: Destination) -> None:
    with replacing(path) as draft, draft.open("w", encoding="utf-8", newline="") as file:
        counts = dict.fromkeys(name for result in report.results for name in result.counts)
        names = ["agent", "episode", "score", "moves", "seconds", "outcome", "cause", *counts]
        writer = csv.DictWriter(file, names, lineterminator="\n")
        writer.writeheader()
        for result in report.results:
            agent, columns = _as_text(result.agent), result.per_episode
            for episode, figures in enumerate(zip(*columns.values(), strict=True)):
                row = dict(zip(columns, figures, strict=True), agent=agent, episode=episode)
                if row["outcome"] != "unplayed":
                    writer.writerow(row | {"cause": _as_text(result.failures.get(episode, ""))})


def _as_text(cell: str) -> str:
    """A spreadsheet would run a cell that starts like a formula."""
    return f"'{cell}" if cell.startswith(("=", "+", "-", "@")) else cell


def _entry(result: Result) -> dict[str, Any]:
    return {
        "agent": result.agent,
        "metric": result.metric,
        "episodes": result.episodes,
        "mean": result.mean,
        "interval": result.interval,
        "seconds_per_move": result.seconds_per_move,
        "outcomes": result.outcomes,
        **({"counts": result.counts} if result.counts else {}),
        "failures": [{"episode": key, "cause": cause} for key, cause in sorted(result.failures.items())],
    }


def _result(entry: dict[str, Any]) -> Result:
    failures = {failure["episode"]: failure["cause"] for failure in entry["failures"]}
    return Result(entry["agent"], entry["metric"], from_columns(entry["per_episode"]), failures)
