"""`arcade-envs compare`: the results of the suite, or reports of `bench`, in one table."""

import argparse
import json
from pathlib import Path

from arcade_envs._util.files import check_outputs, replacing
from arcade_envs.bench.report import without_nan
from arcade_envs.suite.curves import PUBLISHED, SUFFIX, Curve
from arcade_envs.suite.reports import Reports
from arcade_envs.suite.standings import Standings, with_published

FORMAT, VERSION = "arcade-envs-comparison", 1


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    add(
        "paths", nargs="*", type=Path, metavar="PATH", help="a folder of suite.evaluate, or a report of bench"
    )
    add("--published", action="store_true", help="add the suite's published methods")
    add("--baseline", metavar="NAME", help="the method or entrant with which the others are compared")
    add("--markdown", metavar="FILE", help="write the table as Markdown")
    add("--latex", metavar="FILE", help="write the table as LaTeX, for the package booktabs")
    add("--json", metavar="FILE", help="write all figures as JSON")
    add("--plot", metavar="FILE", help="draw the curves or the intervals, as .png, .pdf or .svg")


def run(arguments: argparse.Namespace) -> None:
    files = {file.resolve(): file for path in arguments.paths for file in _files_of(path.expanduser())}
    outputs = [arguments.markdown, arguments.latex, arguments.json, arguments.plot]
    check_outputs(outputs, inputs=files)
    if arguments.plot:  # Matplotlib is optional
        from arcade_envs.bench.plot import plot_format, save_plot
        from arcade_envs.suite.plot import draw

        plot_format(arguments.plot)
    comparison = _read(list(files.values()), arguments.published, arguments.baseline)
    shown = comparison.table
    print(shown.text())
    document = {"format": FORMAT, "version": VERSION, **comparison.document}
    texts = [shown.markdown(), shown.latex(), json.dumps(without_nan(document), indent=2) + "\n"]
    for path, text in zip(outputs, texts, strict=False):
        if path:
            with replacing(path) as draft:
                draft.write_text(text, encoding="utf-8")
    if arguments.plot:
        save_plot(lambda: draw(comparison), arguments.plot)


def _files_of(path: Path) -> list[Path]:
    if not path.exists():
        raise FileNotFoundError(f"there is no file or folder {path}")
    if not (files := sorted(path.rglob(f"[!.]*{SUFFIX}")) if path.is_dir() else [path]):
        raise ValueError(
            f"{path} holds no *{SUFFIX} file of suite.evaluate; name reports of bench one by one"
        )
    return files


def _read(files: list[Path], published: bool, baseline: str | None) -> Standings | Reports:
    curves = [file for file in files if file.name.endswith(SUFFIX)]
    reports = [file for file in files if not file.name.endswith(SUFFIX)]
    if reports and (curves or published):
        other = curves[0] if curves else "--published"
        raise ValueError(f"{reports[0]} is not from the suite, and so cannot be compared with {other}")
    if reports:
        return Reports(reports, baseline)
    if not (curves or published):
        raise ValueError("there is nothing to compare: give a PATH, or --published")
    ours = [Curve.read(file) for file in _files_of(PUBLISHED)] if published else []
    return Standings(with_published(list(map(Curve.read, curves)), ours), baseline)
