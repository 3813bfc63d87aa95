"""`arcade-envs bench`: measure agents and solvers on the same games."""

import argparse
import dataclasses
import glob
from pathlib import Path
from typing import Any

from rich.console import Console

from arcade_envs._util.files import check_writable
from arcade_envs.bench import Agent, Program, Solver, bench
from arcade_envs.bench.output.table import render
from arcade_envs.bench.run import DEFAULT_BATCH_SIZE, DEFAULT_TIME_LIMIT
from arcade_envs.bench.settings import DEFAULT_EPISODES
from arcade_envs.cli.environment import add_environment_arguments


class _NameEntrant(argparse.Action):
    def __call__(self, parser: Any, namespace: Any, value: Any, option_string: Any = None) -> None:
        if not namespace.entrants:
            parser.error("--name must follow the --agent, --solver or --program that it names")
        namespace.entrants[-1] = dataclasses.replace(namespace.entrants[-1], name=value)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment_arguments(parser)

    add = parser.add_argument_group("entrants, as many as you like").add_argument
    for kind, metavar, meaning in (
        (Agent, "NAME", "a built-in player, a Stable-Baselines3 .zip, module:name or file.py:name"),
        (Solver, "FILE.py:NAME", "a function from (grid, mines) to (row, col)"),
        (Program, "COMMAND", "a solver in any language, over the line protocol"),
    ):
        flag = f"--{kind.__name__.lower()}"
        add(flag, dest="entrants", type=kind, action="append", default=[], metavar=metavar, help=meaning)
    add("--name", action=_NameEntrant, help="what the report calls the entrant just before")

    add = parser.add_argument_group("games").add_argument
    add("--episodes", type=int, metavar="N", help=f"for each entrant ({DEFAULT_EPISODES}, or one per board)")
    add("--seed", type=int, default=0, metavar="S", help="decides the games (%(default)s)")
    add("--boards", nargs="+", action="extend", metavar="BOARD", help="files, folders or links to play")
    add("--grade", action="store_true", help="split Minesweeper losses into forced guesses and blunders")
    add(
        "--time-limit",
        type=float,
        default=DEFAULT_TIME_LIMIT,
        metavar="SECONDS",
        help="per move (%(default)g)",
    )

    add = parser.add_argument_group("output").add_argument
    add("--json", type=Path, metavar="FILE", help="every setting, figure and episode")
    add("--csv", type=Path, metavar="FILE", help="a row for each episode of each entrant")
    add("--plot", type=Path, metavar="FILE", help="a .png, .pdf or .svg")
    add("--no-progress", action="store_true", help="show no bars and no notes")

    add = parser.add_argument_group("execution, which changes no result").add_argument
    add("--workers", type=int, metavar="N", help="local processes (one per core)")
    add(
        "--batch-size", type=int, default=DEFAULT_BATCH_SIZE, metavar="N", help="games per call (%(default)s)"
    )
    add("--scheduler", metavar="ADDRESS", help="play on this Dask cluster")
    add("--checkpoint-dir", type=Path, metavar="FOLDER", help="for finished chunks (your cache folder)")
    add("--restart", action="store_true", help="discard what an interrupted run saved")


def run(arguments: argparse.Namespace) -> None:
    _check_outputs(arguments)
    report = bench(
        arguments.env,
        arguments.entrants,
        episodes=arguments.episodes,
        seed=arguments.seed,
        env_kwargs=dict(arguments.settings),
        boards=arguments.boards and [path for board in arguments.boards for path in _expand(board)],
        grade=arguments.grade,
        time_limit=arguments.time_limit,
        workers=arguments.workers,
        batch_size=arguments.batch_size,
        scheduler=arguments.scheduler,
        checkpoint_dir=arguments.checkpoint_dir,
        restart=arguments.restart,
        progress=not arguments.no_progress,
    )
    try:
        if arguments.json:
            report.write_json(arguments.json)
        if arguments.csv:
            report.write_csv(arguments.csv)
        if arguments.plot:
            report.write_plot(arguments.plot)
    finally:  # so that a full disk and a closed pipe each cost only their own output
        console = Console()
        console.print(render(report), width=None if console.is_terminal else 160)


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
