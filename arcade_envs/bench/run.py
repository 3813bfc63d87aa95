"""A run from start to end: check, load, resume, play, report."""

import hashlib
import os
import platform
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.bench.entrants import LLM, Entrant, describe
from arcade_envs.bench.execution.checkpoint import Checkpoint
from arcade_envs.bench.execution.pool import Pool, Turn
from arcade_envs.bench.execution.process import Briefing
from arcade_envs.bench.execution.progress import Bars, warn
from arcade_envs.bench.execution.resume import still_valid
from arcade_envs.bench.execution.tally import Queue, Tally
from arcade_envs.bench.job import Job
from arcade_envs.bench.report import Report
from arcade_envs.bench.results import Result
from arcade_envs.bench.settings import make_job, settings_of
from arcade_envs.minesweeper.analysis.boards import BoardSource, collect_boards
from arcade_envs.registry import game_spec

DEFAULT_BATCH_SIZE = 256
_MAX_WORKERS = 1024


def bench(
    env: str,
    entrants: str | Entrant | Sequence[str | Entrant],
    *,
    episodes: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    boards: BoardSource | Iterable[BoardSource] | None = None,
    grade: bool = False,
    time_limit: float | None = None,
    record: str | os.PathLike[str] | None = None,
    only_losses: bool = False,
    workers: int | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    scheduler: str | None = None,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    restart: bool = False,
    progress: bool = True,
    save: Callable[[Report], object] | None = None,
) -> Report:
    """Let every entrant play the same `episodes` games: 1,000, or each of the `boards` once, by default.

    `env` is an id or its short name, and a plain string among the `entrants` is an `Agent`. The other
    arguments are those of `arcade-envs bench`. After an interruption the same call resumes, and so it does
    if `save`, which gets the report, raises.
    """
    named_boards = [] if boards is None else collect_boards(boards, warn)
    mines = [board for _, board in named_boards]
    job = make_job(
        env, entrants, episodes, seed, env_kwargs or {}, mines, grade, time_limit, record, only_losses
    )
    settings = settings_of(job, [name for name, _ in named_boards])
    if recorded := {key: value for key, value in job.given_kwargs.items() if key not in (env_kwargs or {})}:
        warn(f"Playing with the arguments of the training run: {recorded}.")
    workers = checks.whole_number("workers", workers, 1, _MAX_WORKERS, also=(None,))
    batch_size = checks.whole_number("batch_size", batch_size, 1, 2**20)
    if workers and scheduler is not None:
        raise ValueError("workers cannot be set with a scheduler, whose cluster has its own")

    with ExitStack() as stack:
        bars = stack.enter_context(Bars(tally := Tally(job), progress))
        pool = stack.enter_context(closing(Pool(Briefing.of(job), workers or _available_cores())))
        text_players, descriptions = _load(job, pool)
        purpose = [settings, job.record and [str(job.record), only_losses]]
        checkpoint = Checkpoint(checkpoint_dir, purpose, _digests(job, pool.briefing))
        if restart:
            checkpoint.remove()
        else:
            for played in still_valid(job, pool, checkpoint):
                tally.add(played)
        bars.resume()
        machines: Any = pool
        if scheduler is not None:
            from arcade_envs.bench.execution.cluster import Cluster

            pool.close()
            machines = stack.enter_context(closing(Cluster(scheduler, pool.briefing)))
        workers = machines.workers
        for player in text_players:
            _collect(player.play_all(tally.waiting(player.entrant)), None, checkpoint, bars)
        queue = Queue(tally, batch_size, workers)
        _collect(machines.play_all(queue), queue, checkpoint, bars)

    for entrant, description in descriptions.items():
        settings["entrants"][entrant]["description"] = description
    execution = {
        "workers": workers,
        "batch_size": batch_size,
        "cluster": scheduler is not None,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "numpy": np.__version__,
    }
    metric = game_spec(job.setup.env_id).metric
    results = [Result(name, metric, tally.records[i], tally.causes[i]) for i, name in enumerate(job.names)]
    report = Report(settings, execution, results)
    if save:
        save(report)
    checkpoint.remove()
    return report


def _load(job: Job, pool: Pool) -> tuple[list[Any], dict[int, str]]:
    """The language models' players, and what others say of themselves. A failure ends the run at once."""
    text_players, descriptions = [], {}
    for index, entrant in enumerate(job.entrants):
        try:
            if isinstance(entrant, LLM):
                from arcade_envs.text.player import TextPlayer  # it needs an extra

                text_players.append(TextPlayer(job, index, entrant))
            elif description := pool.inspect(index):
                descriptions[index] = description
        except ChildProcessError as error:
            raise ValueError(f"cannot load {describe(entrant)}: {error}") from None
    return text_players, descriptions


def _digests(job: Job, briefing: Briefing) -> dict[str, str]:
    if any(callable(entrant.source) for entrant in job.entrants):  # such code may be in no file
        return briefing.files | {"an entrant's code": hashlib.sha256(briefing.pickled_job).hexdigest()}
    return briefing.files


def _collect(
    turns: Generator[Turn, None, None], queue: Queue | None, checkpoint: Checkpoint, bars: Bars
) -> None:
    tally = bars.tally
    try:
        with closing(turns):
            for played, rest in turns:
                if played.episodes:
                    checkpoint.append(played)
                    tally.add(played)
                    bars.advance(played)
                if queue:
                    queue.put_back(rest)
                if tally.complete:  # what still runs belongs to an entrant that was given up
                    break
    except (KeyboardInterrupt, ConnectionError):
        warn(f"Interrupted with {tally}. The same command resumes.")
        raise


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
