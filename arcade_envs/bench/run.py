"""A run from start to end: check, load, resume, play, report."""

import hashlib
import json
import os
import platform
from collections.abc import Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import TYPE_CHECKING, Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.bench.boards import BoardSource, collect_boards
from arcade_envs.bench.checkpoint import Checkpoint
from arcade_envs.bench.entrants import Entrant, describe
from arcade_envs.bench.job import Job
from arcade_envs.bench.local import LocalCores
from arcade_envs.bench.outcomes import Played
from arcade_envs.bench.pool import Digests, Pool
from arcade_envs.bench.process import Briefing
from arcade_envs.bench.progress import Bars
from arcade_envs.bench.report import Report, Result
from arcade_envs.bench.settings import make_job, names_of, settings_of
from arcade_envs.bench.tally import Tally

if TYPE_CHECKING:
    from arcade_envs.bench.cluster import Cluster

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
        pool = stack.enter_context(closing(Pool(Briefing.of(job))))
        tally = Tally(job)
        checkpoint = Checkpoint(checkpoint_dir, _fingerprint(job, settings, pool, tally))
        machines = stack.enter_context(closing(_machines(pool, workers, scheduler)))
        if restart:
            checkpoint.remove()
        _resume(checkpoint, tally, bars)
        workers = machines.workers
        _collect(machines.play(job.chunks(tally.waiting(), batch_size, workers)), checkpoint, tally, bars)
    checkpoint.remove()

    execution = {
        "workers": workers,
        "batch_size": batch_size,
        "cluster": scheduler is not None,
        "platform": platform.platform(),
        "python": platform.python_version(),
        "numpy": np.__version__,
    }
    metric = "win_rate" if job.is_minesweeper else "score"
    results = [Result(name, metric, tally.records[i], tally.causes[i]) for i, name in enumerate(names)]
    return Report(settings, execution, results)


def _fingerprint(job: Job, settings: dict[str, Any], pool: Pool, tally: Tally) -> str:
    """A hash of all that decides the results. It loads every entrant, so a broken one ends the run now."""
    nearby = []
    for index, entrant in enumerate(job.entrants):
        try:
            files, digests = pool.inspect(index)
        except ChildProcessError as error:
            raise ValueError(f"cannot load {describe(entrant)}: {error}") from None
        nearby.append(files)
        tally.check_unchanged(digests)
    digest = hashlib.sha256(json.dumps([settings, tally.digests, nearby], sort_keys=True).encode())
    if any(callable(entrant.source) for entrant in job.entrants):  # such code may be in no file
        digest.update(pool.briefing.pickled_job)
    return digest.hexdigest()


def _machines(pool: Pool, workers: int | None, scheduler: str | None) -> "LocalCores | Cluster":
    if scheduler is None:
        return LocalCores(pool, workers)
    from arcade_envs.bench.cluster import Cluster

    pool.close()
    return Cluster(scheduler, pool.briefing)


def _resume(checkpoint: Checkpoint, tally: Tally, bars: Bars) -> None:
    for played in checkpoint.read():
        tally.add(played)
    if any(done := tally.done()):
        bars.start_from(done)
        bars.note(f"Resuming with {tally}.")


def _collect(
    finished: Generator[tuple[Played, Digests], None, None], checkpoint: Checkpoint, tally: Tally, bars: Bars
) -> None:
    try:
        for played, digests in finished:
            tally.check_unchanged(digests)
            checkpoint.append(played)
            tally.add(played)
            bars.advance(played)
    except KeyboardInterrupt:
        bars.note(f"Interrupted with {tally}. The same command resumes.")
        raise
    finally:
        finished.close()
