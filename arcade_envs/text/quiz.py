"""Score language models on the test set. The file that keeps a model's answers also resumes its run."""

import hashlib
import json
import math
import re
import time
from collections.abc import Sequence
from contextlib import closing, suppress
from pathlib import Path
from typing import get_args

import numpy as np
from rich.console import Console
from rich.progress import Progress

import arcade_envs
from arcade_envs._util import checks
from arcade_envs._util.files import writable_folder
from arcade_envs._util.words import printable
from arcade_envs.bench import LLM, Report, Result
from arcade_envs.bench.entrants import entry_of
from arcade_envs.bench.execution.chat import Chat, Ending, Reply
from arcade_envs.bench.execution.tally import warn
from arcade_envs.bench.outcomes import Outcome
from arcade_envs.bench.run import execution_of
from arcade_envs.minesweeper.analysis.positions import LEVELS
from arcade_envs.text.answers import GUESS, ILLEGAL, SAFE, grade
from arcade_envs.text.env import DEFAULT_ID
from arcade_envs.text.player import record_of
from arcade_envs.text.puzzle_sets import Row, frozen_hash, test_set

_FORMAT = {"format": "arcade-envs-answers", "version": 1}
_OUTCOMES = {SAFE: Outcome.WON, GUESS: Outcome.LOST, ILLEGAL: Outcome.FORFEITED, None: Outcome.UNANSWERED}

Answers = dict[int, tuple[Reply, float]]
"""By the number of the puzzle, the reply and the seconds that it took."""


def quiz(models: Sequence[LLM], folder: Path, per_level: int | None, time_limit: float) -> Report:
    """A report in which each puzzle is an episode, which a certainly safe cell wins."""
    rows = test_set()
    most = len(rows) // len(LEVELS)
    per_level = checks.whole_number("--per-level", per_level, 1, most, also=(None,)) or most
    rows = rows[: per_level * len(LEVELS)]  # they take the levels in turn
    time_limit = checks.real_number("--time-limit", time_limit, 0.001, math.inf)
    chats = [Chat(model.source, model.base_url, model.request, time_limit) for model in models]
    if not writable_folder(folder):
        raise PermissionError(f"cannot write answers in {folder}")

    results = []
    for model, chat in zip(models, chats, strict=True):
        answers = _answers(model, chat, rows, folder)
        records = [_record(row, *answers[number]) for number, row in enumerate(rows)]
        results.append(Result(printable(model.source), "win_rate", np.concatenate(records), {}))
    levels = [row["level"] for row in rows]
    settings = {
        "arcade_envs": arcade_envs.__version__,
        "env_id": DEFAULT_ID,
        "env_kwargs": {"mines": rows[0]["mines"]},
        "episodes": len(rows),
        "seed": 0,
        "grade": False,
        "time_limit": time_limit,
        "entrants": list(map(entry_of, models)),
        "boards": [],
        "puzzles": {"name": "Minesweeper test set", "sha256": frozen_hash(), "levels": levels},
    }
    return Report(settings, execution_of(parallel=models[0].parallel), results)


def _answers(model: LLM, chat: Chat, rows: list[Row], folder: Path) -> Answers:
    """Those in the model's file, and new ones for the other puzzles, which are added to it as they come."""

    def ask(number: int) -> tuple[int, Reply, float]:
        started = time.perf_counter()
        return number, chat(rows[number]["prompt"]), time.perf_counter() - started

    asked = {"model": model.source, "base_url": model.base_url, "request": dict(model.request)}
    heading = json.dumps({**_FORMAT, **asked, "test_set": frozen_hash()}, sort_keys=True).encode()
    stem = re.sub(r"\W+", "_", model.source.lower())[-60:].strip("_")
    path = folder / f"{stem}-{hashlib.sha256(heading).hexdigest()[:12]}.jsonl"
    saved = path.read_bytes() if path.exists() else b""
    answers = _read(saved)
    waiting = [number for number in range(len(rows)) if number not in answers]
    warn(f"{path} has {len(rows) - len(waiting)} of {len(rows)} answers of {model.source}.")

    console = Console(stderr=True)
    bar = Progress(console=console, transient=True, disable=not console.is_terminal)
    with path.open("ab") as file, bar, closing(chat.side_by_side(ask, waiting, model.parallel)) as replies:
        if not saved.endswith(b"\n"):
            file.write(b"\n" if saved else heading + b"\n")  # a crash may have left a line open
        try:
            for number, reply, seconds in bar.track(replies, len(waiting), description="Asking"):
                answers[number], row = (reply, seconds), rows[number]
                line = {"puzzle": number, "level": row["level"], "grade": _grade(row, reply)}
                file.write(json.dumps({**line, **reply._asdict(), "seconds": seconds}).encode() + b"\n")
                file.flush()
        except (KeyboardInterrupt, ConnectionError):
            warn(f"Interrupted with {len(answers)} answers saved. The same command resumes.")
            raise
    return answers


def _read(saved: bytes) -> Answers:
    """A damaged line, such as one that a crash cut short, is passed over, so its puzzle is asked again."""
    answers = {}
    for line in saved.splitlines():
        with suppress(ValueError, KeyError, TypeError):
            entry = json.loads(line)
            tokens = int(entry["prompt_tokens"]), int(entry["completion_tokens"])
            if isinstance(entry["text"], str) and entry["ending"] in get_args(Ending):
                reply = Reply(entry["text"], *tokens, entry["ending"])
                answers[entry["puzzle"]] = reply, float(entry["seconds"])
    return answers


def _grade(row: Row, reply: Reply) -> int | None:
    return int(grade([reply.text], [row["grid"]], [row["mines"]])[0]) if reply.ending == "answered" else None


def _record(row: Row, reply: Reply, seconds: float) -> np.ndarray:
    graded = _grade(row, reply)
    turn = {**reply._asdict(), "grade": graded, "safe_existed": graded is not None, "opening": False}
    return record_of([turn], seconds, _OUTCOMES[graded])
