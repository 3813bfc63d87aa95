"""A run from start to end: check, load, resume, play, report."""

import hashlib
import os
import platform
from collections.abc import Callable, Generator, Iterable, Mapping, Sequence
from contextlib import ExitStack, closing
from typing import Any

import cloudpickle  # type: ignore[import-untyped]
import numpy as np

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath, check_outputs
from arcade_envs.bench.entrants import LLM, Entrant, describe
from arcade_envs.bench.execution.checkpoint import Checkpoint, still_valid
from arcade_envs.bench.execution.pool import Pool, Turn
from arcade_envs.bench.execution.process import Briefing
from arcade_envs.bench.execution.recording import remove_uncounted_replays, replay_folder
from arcade_envs.bench.execution.tally import Bars, Queue, Tally, warn
from arcade_envs.bench.job import Job, make_job
from arcade_envs.bench.parts import TextPlayer, contest_of, text_player_of
from arcade_envs.bench.report import Report
from arcade_envs.registry import find_id, game_spec

DEFAULT_BATCH_SIZE = 256
_MAX_WORKERS = 1024


def bench(
    env: str,
    entrants: AnyPath | Entrant | Sequence[AnyPath | Entrant],
    *,
    episodes: int | None = None,
    seed: int = 0,
    env_kwargs: Mapping[str, Any] | None = None,
    boards: AnyPath | np.ndarray | Iterable[AnyPath | np.ndarray] | None = None,
    grade: bool = False,
    time_limit: float | None = None,
    record: AnyPath | None = None,
    only_losses: bool = False,
    workers: int | None = None,
    batch_size: int = DEFAULT_BATCH_SIZE,
    scheduler: str | None = None,
    checkpoint_dir: AnyPath | None = None,
    restart: bool = False,
    progress: bool = True,
    save: Callable[[Report], object] | None = None,
    outputs: Sequence[AnyPath] = (),
) -> Report:
    """Let every entrant play the same `episodes` games: 1,000, or each of the `boards` once, by default.

    `env` is an id or its short name, and a string or a path among the `entrants` is an `Agent`. The other
    arguments are those of `arcade-envs bench`. After an interruption the same call resumes, and so it does
    if `save`, which gets the report, raises. The `outputs` are the files that `save` will write: before any
    game, they are checked against the files that the run reads.
    """
    env_id, env_kwargs = find_id(env), env_kwargs or {}
    named = [] if boards is None else contest_of(env_id, "boards").collect_boards(boards, warn)
    names, boards = [name for name, _ in named], [board for _, board in named]
    job = make_job(
        env_id, entrants, episodes, seed, env_kwargs, boards, grade, time_limit, record, only_losses
    )
    if recorded := {key: value for key, value in job.given_kwargs.items() if key not in env_kwargs}:
        warn(f"Playing by the rules of the training run: {recorded}.")
    workers = checks.whole_number("workers", workers, 1, _MAX_WORKERS, also=(None,))
    batch_size = checks.whole_number("batch_size", batch_size, 1, 2**20)
    if workers and scheduler is not None:
        raise ValueError("workers cannot be set with a scheduler, whose cluster has its own")

    settings, tally = job.settings(names), Tally(job)
    checkpoint = Checkpoint(checkpoint_dir, job, settings)
    with ExitStack() as stack:
        if job.record:
            stack.enter_context(replay_folder(job.record, checkpoint.run, bool(checkpoint.of_version_2())))
        bars = stack.enter_context(closing(Bars(tally, progress)))
        pool = stack.enter_context(closing(Pool(Briefing.of(job), workers or _available_cores())))
        text_players = _load(job, pool, settings["entrants"])
        board_files = [*names, *(name.rpartition(":")[0] for name in names)]  # a list's boards are FILE:LINE
        check_outputs(outputs, [*board_files, *pool.briefing.files])

        checkpoint.files = pool.briefing.files | _code_digest(job)
        if restart:
            checkpoint.remove()
        for played in [] if restart else still_valid(job, pool, checkpoint):
            tally.add(played)
        remove_uncounted_replays(tally)
        bars.resume()

        with closing(pool if scheduler is None else _cluster(scheduler, pool)) as machines:
            execution = execution_of(
                workers=machines.workers, batch_size=batch_size, cluster=machines is not pool
            )
            for player in text_players:
                _collect(player.play_all(tally.waiting(player.entrant)), None, checkpoint, bars)
            queue = Queue(tally, batch_size, execution["workers"])
            _collect(machines.play_all(queue), queue, checkpoint, bars)
        bars.close()

        remove_uncounted_replays(tally)
        if job.ladders:
            settings["reference"] = game_spec(env_id).reference
        report = Report(settings, execution, tally.results())
        if save:
            save(report)
        checkpoint.remove()
    return report


def execution_of(**how: Any) -> dict[str, Any]:
    """A report's `execution`: how the games were played, and on what."""
    versions = {"python": platform.python_version(), "numpy": np.__version__}
    return {**how, "platform": platform.platform(), **versions}


def _load(job: Job, pool: Pool, entries: list[dict[str, Any]]) -> list[TextPlayer]:
    """The language models' players. What the others say of themselves is added to their `entries`."""
    text_players = []
    for index in job.contenders:
        entrant = job.entrants[index]
        try:
            if isinstance(entrant, LLM):
                text_players.append(text_player_of(job.setup.env_id)(job, index, entrant))
            elif description := pool.inspect(index):
                entries[index]["description"] = description
        except ChildProcessError as error:
            raise ValueError(f"cannot load {describe(entrant)}: {error}") from None
    return text_players


def _code_digest(job: Job) -> dict[str, str]:
    """Of the entrants that are functions, whose code may be in no file."""
    if functions := [entrant.source for entrant in job.entrants if callable(entrant.source)]:
        return {"an entrant's function": hashlib.sha256(cloudpickle.dumps(functions)).hexdigest()}
    return {}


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


def _cluster(scheduler: str, pool: Pool) -> Any:
    from arcade_envs.bench.execution.cluster import Cluster  # Dask is optional

    pool.close()
    return Cluster(scheduler, pool.briefing)


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
