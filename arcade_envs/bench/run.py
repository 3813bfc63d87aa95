"""A run from start to end: check, load, resume, play, report."""

import hashlib
import os
import platform
from collections.abc import Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.bench.entrants import Entrant, describe
from arcade_envs.bench.execution.checkpoint import Checkpoint
from arcade_envs.bench.execution.pool import Pool
from arcade_envs.bench.execution.process import Briefing
from arcade_envs.bench.execution.progress import Bars
from arcade_envs.bench.job import Job
from arcade_envs.bench.minesweeper.boards import BoardSource, collect_boards
from arcade_envs.bench.outcomes import RECORD, Outcome, Played
from arcade_envs.bench.report import Report
from arcade_envs.bench.results import Result
from arcade_envs.bench.settings import make_job, names_of, settings_of
from arcade_envs.registry import game_spec

DEFAULT_BATCH_SIZE = 256
DEFAULT_TIME_LIMIT = 30.0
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
    time_limit: float = DEFAULT_TIME_LIMIT,
    workers: int | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    scheduler: str | None = None,
    checkpoint_dir: str | os.PathLike[str] | None = None,
    restart: bool = False,
    progress: bool = True,
) -> Report:
    """Let every entrant play the same `episodes` games: 1,000, or each of the `boards` once, by default.

    `env` is an id or its short name, and a plain string among the `entrants` is an `Agent`. The other
    arguments are those of `arcade-envs bench`. After an interruption, the same call resumes.
    """
    named_boards = [] if boards is None else collect_boards(boards)
    mines = [board for _, board in named_boards]
    job = make_job(env, entrants, episodes, seed, env_kwargs or {}, mines, grade, time_limit)
    settings, names = settings_of(job, [name for name, _ in named_boards]), names_of(job.entrants)
    workers = checks.whole_number("workers", workers, 1, _MAX_WORKERS, also=(None,))
    batch_size = checks.whole_number("batch_size", batch_size, 1, 2**20)
    if workers and scheduler is not None:
        raise ValueError("workers cannot be set with a scheduler, whose cluster has its own")

    with ExitStack() as stack:
        bars = stack.enter_context(Bars(names, job.episodes, progress))
        pool = stack.enter_context(closing(Pool(Briefing.of(job), workers or _available_cores())))
        checkpoint, tally = Checkpoint(checkpoint_dir, settings, _digests(job, pool)), Tally(job)
        if restart:
            checkpoint.remove()
        _resume(job, pool, checkpoint, tally, bars)
        machines: Any = pool
        if scheduler is not None:
            from arcade_envs.bench.execution.cluster import Cluster

            pool.close()
            machines = stack.enter_context(closing(Cluster(scheduler, pool.briefing)))
        workers = machines.workers
        chunks = job.chunks(tally.waiting(), batch_size, workers)
        try:
            for played in stack.enter_context(closing(machines.play_all(chunks))):
                checkpoint.append(played)
                tally.add(played)
                bars.advance(played)
        except KeyboardInterrupt:
            bars.note(f"Interrupted with {tally}. The same command resumes.")
            raise
    checkpoint.remove()

    execution = {
        "workers": workers,
        "batch_size": batch_size,
        "cluster": scheduler is not None,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "numpy": np.__version__,
    }
    metric = game_spec(job.setup.env_id).metric
    results = [Result(name, metric, tally.records[i], tally.causes[i]) for i, name in enumerate(names)]
    return Report(settings, execution, results)


class Tally:
    """The episodes played so far."""

    def __init__(self, job: Job) -> None:
        self.records = np.zeros((len(job.entrants), job.episodes), RECORD)
        self.causes: list[dict[int, str]] = [{} for _ in job.entrants]

    def add(self, played: Played) -> None:
        self.records[played.entrant, played.episodes] = played.records
        self.causes[played.entrant].update(played.causes)

    def waiting(self) -> list[np.ndarray]:
        return [np.flatnonzero(outcomes == Outcome.UNPLAYED) for outcomes in self.records["outcome"]]

    def __str__(self) -> str:
        return f"{np.count_nonzero(self.records['outcome']):,} of {self.records.size:,} episodes saved"


def _digests(job: Job, pool: Pool) -> dict[str, str]:
    """Of the entrants' code and files. It loads every entrant, so a broken one ends the run now."""
    for index, entrant in enumerate(job.entrants):
        try:
            pool.inspect(index)
        except ChildProcessError as error:
            raise ValueError(f"cannot load {describe(entrant)}: {error}") from None
    if any(callable(entrant.source) for entrant in job.entrants):  # such code may be in no file
        code = hashlib.sha256(pool.briefing.pickled_job).hexdigest()
        return pool.briefing.files | {"an entrant's code": code}
    return pool.briefing.files


def _resume(job: Job, pool: Pool, checkpoint: Checkpoint, tally: Tally, bars: Bars) -> None:
    saved = list(checkpoint.read())
    if not saved and (changed := checkpoint.changed_files()):
        bars.note(f"Starting over, since {', '.join(changed[:5])} changed after the interruption.")
    # No digest covers the weights that an entrant reads by itself, but its games show them.
    for entrant, first in {played.entrant: played for played in reversed(saved)}.items():
        if not first.agrees_with(pool.play(job.chunk(entrant, first.episodes))):
            bars.note(
                f"Starting over for {bars.names[entrant]}, which now plays saved episodes differently: "
                "a file that it reads has changed, or its randomness does not follow from its seed."
            )
            saved = [played for played in saved if played.entrant != entrant]
            checkpoint.remove()
            for played in saved:
                checkpoint.append(played)
    for played in saved:
        tally.add(played)
    if saved:
        bars.start_from(np.count_nonzero(tally.records["outcome"], axis=1).tolist())
        bars.note(f"Resuming with {tally}.")


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
