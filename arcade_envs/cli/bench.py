"""`arcade-envs bench`: measure agents and solvers on the same games."""

import argparse
import dataclasses
import glob
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import Any

from rich.console import Console

from arcade_envs._util.files import check_writable
from arcade_envs.bench import LLM, Agent, Program, Report, Solver, bench
from arcade_envs.bench.output.table import render
from arcade_envs.bench.run import DEFAULT_BATCH_SIZE
from arcade_envs.bench.settings import DEFAULT_EPISODES, DEFAULT_TIME_LIMIT, LLM_TIME_LIMIT
from arcade_envs.cli.environment import add_environment_arguments, key_and_value


@dataclasses.dataclass
class _Model:
    """An `LLM`, until the flags about its server are known."""

    source: str
    name: str | None = None


class _NameEntrant(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        if not namespace.entrants:
            parser.error("--name must follow the --agent, --solver, --program or --llm that it names")
        namespace.entrants[-1] = dataclasses.replace(namespace.entrants[-1], name=value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment_arguments(parser)

    add = parser.add_argument_group("entrants, as many as you like").add_argument
    for flag, kind, metavar, meaning in (
        ("--agent", Agent, "NAME", "a player, a recipe, a run's folder, a .zip, module:name or file.py:name"),
        ("--solver", Solver, "FILE.py:NAME", "a function from (grid, mines) to (row, col)"),
        ("--program", Program, "COMMAND", "a solver in any language, over the line protocol"),
        ("--llm", _Model, "MODEL", "a language model on the server at --base-url"),
    ):
        add(flag, dest="entrants", type=kind, action="append", default=[], metavar=metavar, help=meaning)
    add("--name", action=_NameEntrant, help="what the report calls the entrant just before")

    add = parser.add_argument_group("language models, whose key is OPENAI_API_KEY").add_argument
    add("--base-url", metavar="URL", help="of an OpenAI-compatible server, such as http://localhost:8000/v1")
    meaning = "a field of every request, such as max_tokens=500; repeat it for more"
    add("--request", type=key_and_value, action="append", default=[], metavar="KEY=VALUE", help=meaning)
    add("--parallel", type=int, default=LLM.parallel, metavar="N", help="games at a time (%(default)s)")

    add = parser.add_argument_group("games").add_argument
    add("--episodes", type=int, metavar="N", help=f"for each entrant ({DEFAULT_EPISODES}, or one per board)")
    add("--seed", type=int, default=0, metavar="S", help="decides the games (%(default)s)")
    add("--boards", nargs="+", action="extend", metavar="BOARD", help="files, folders or links to play")
    add("--grade", action="store_true", help="split Minesweeper losses into forced guesses and blunders")
    limits = f"{DEFAULT_TIME_LIMIT:g}, or {LLM_TIME_LIMIT:g} with --llm"
    add("--time-limit", type=float, metavar="SECONDS", help=f"per move ({limits})")

    add = parser.add_argument_group("output").add_argument
    add("--json", type=Path, metavar="FILE", help="every setting, figure and episode")
    add("--csv", type=Path, metavar="FILE", help="a row for each episode of each entrant")
    add("--plot", type=Path, metavar="FILE", help="a .png, .pdf or .svg")
    add("--record", type=Path, metavar="FOLDER", help="a replay per game, and a language model's transcripts")
    add("--only-losses", action="store_true", help="record no game that was won")
    add("--no-progress", action="store_true", help="show no bars")

    add = parser.add_argument_group("execution, which changes no result").add_argument
    add("--workers", type=int, metavar="N", help="local processes (one per core)")
    add(
        "--batch-size", type=int, default=DEFAULT_BATCH_SIZE, metavar="N", help="games per call (%(default)s)"
    )
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    add("--checkpoint-dir", type=Path, metavar="FOLDER", help="for finished chunks (your cache folder)")
    add("--restart", action="store_true", help="discard what an interrupted run saved")


def run(arguments: argparse.Namespace) -> int:
    _check_outputs(arguments)
    report = bench(
        arguments.env,
        [_with_server(each, arguments) if isinstance(each, _Model) else each for each in arguments.entrants],
        episodes=arguments.episodes,
        seed=arguments.seed,
        env_kwargs=dict(arguments.settings),
        boards=arguments.boards and [path for board in arguments.boards for path in _expand(board)],
        grade=arguments.grade,
        time_limit=arguments.time_limit,
        record=arguments.record,
        only_losses=arguments.only_losses,
        workers=arguments.workers,
        batch_size=arguments.batch_size,
        scheduler=arguments.scheduler,
        checkpoint_dir=arguments.checkpoint_dir,
        restart=arguments.restart,
        progress=not arguments.no_progress,
        save=partial(_write_and_show, arguments),
    )
    return int(any(result.given_up or len(result.failures) == result.episodes for result in report.results))


def _with_server(model: _Model, arguments: argparse.Namespace) -> LLM:
    if not arguments.base_url:
        raise ValueError("--llm needs --base-url, since there is no default server")
    request = dict(arguments.request)
    return LLM(model.source, arguments.base_url, model.name, request, parallel=arguments.parallel)


def _write_and_show(arguments: argparse.Namespace, report: Report) -> None:
    """A full disk and a closed pipe each cost only their own output."""
    failures = []
    writers: dict[Path, Callable[[Path], None]] = {
        arguments.json: report.write_json,
        arguments.csv: report.write_csv,
        arguments.plot: report.write_plot,
    }
    for path in filter(None, writers):
        try:
            writers[path](path)
        except OSError as error:
            failures.append(f"cannot write {path}: {error.strerror}" if error.strerror else str(error))
    if (console := Console()).is_terminal:
        console.print(render(report))
    else:
        print(report)
    if failures:
        raise OSError(
            f"{'; '.join(failures)}. The episodes are saved: run again with a file that can be written"
        )


def _check_outputs(arguments: argparse.Namespace) -> None:
    """Now, and not after an hour of play."""
    paths = [path for path in (arguments.json, arguments.csv, arguments.plot) if path]
    if len({path.resolve() for path in paths}) < len(paths):
        raise ValueError("--json, --csv and --plot each need a file of their own")
    for path in paths:
        check_writable(path)
    if arguments.plot:
        from arcade_envs.bench.output.plot import plot_format

        plot_format(arguments.plot)


def _expand(board: str) -> list[str]:
    """Windows shells leave wildcards to the program."""
    return (sorted(glob.glob(board)) if "*" in board else []) or [board]  # noqa: PTH207
