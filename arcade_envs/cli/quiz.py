"""`arcade-envs quiz`: score language models on the test set of puzzles."""

import argparse
from pathlib import Path

from arcade_envs.bench.job import LLM_TIME_LIMIT
from arcade_envs.cli.bench import (
    add_report_arguments,
    add_server_arguments,
    model_of,
    report_files,
    write_and_show,
)


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add = parser.add_argument
    meaning = "a language model on the server at --base-url; repeat it to compare several"
    add("--llm", dest="models", action="append", required=True, metavar="MODEL", help=meaning)
    add("--per-level", type=int, metavar="N", help="ask only the first N puzzles of each level (all 100)")
    meaning = "keeps every answer, so that the same command resumes (%(default)s)"
    add("--answers", type=Path, default="answers", metavar="FOLDER", help=meaning)
    add(
        "--time-limit", type=float, default=LLM_TIME_LIMIT, metavar="SECONDS", help="per answer (%(default)g)"
    )
    add_server_arguments(parser)
    add_report_arguments(parser)


def run(arguments: argparse.Namespace) -> None:
    from arcade_envs.text.quiz import quiz  # which needs an extra, unlike --help

    models = [model_of(model, arguments) for model in dict.fromkeys(arguments.models)]
    folder = arguments.answers.expanduser()
    for path in report_files(arguments):
        if path.suffix == ".jsonl" and path.resolve().parent == folder.resolve():
            raise ValueError(f"{path} would overwrite a file of answers")
    write_and_show(arguments, quiz(models, folder, arguments.per_level, arguments.time_limit))
