"""Take up what an interrupted run has saved, unless its entrants have changed since."""

from itertools import islice
from pathlib import Path

from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.execution.checkpoint import Checkpoint, read
from arcade_envs.bench.execution.pool import Pool
from arcade_envs.bench.execution.progress import warn
from arcade_envs.bench.job import Job
from arcade_envs.bench.outcomes import Endings, Played

_SAMPLES = (2, 64)  # episodes per entrant; the first few turn away another run's file quickly


def still_valid(job: Job, pool: Pool, checkpoint: Checkpoint) -> list[Played]:
    """The saved chunks that may be kept. The others are removed, and the user is told why."""
    saved = list(read(checkpoint.path))
    if not saved:
        _start_over_for(checkpoint.changed_files())
        return _from_version_1(job, pool, checkpoint)
    # No digest covers the weights that an entrant reads by itself, but its games show them.
    for index, entrant in enumerate(job.entrants):
        own = [played.endings() for played in saved if played.entrant == index]
        if isinstance(entrant, LLM):  # whose answers may be drawn at random, and cost money
            continue
        if not _plays_alike(job, pool, index, max(own, key=len, default={})):
            warn(
                f"Starting over for {job.names[index]}, which now plays saved episodes differently: "
                "a file that it reads has changed, or its randomness does not follow from its seed."
            )
            saved = [played for played in saved if played.entrant != index]
            checkpoint.replace(saved)
    return saved


def _from_version_1(job: Job, pool: Pool, checkpoint: Checkpoint) -> list[Played]:
    """Such a file names no settings, so only its games can show that it is of this run."""
    if job.record or any(isinstance(entrant, LLM) for entrant in job.entrants):
        return []
    for path in checkpoint.path.parent.glob("bench-v1-*.jsonl"):
        if (saved := list(read(path))) and _are_of_this_run(job, pool, saved):
            files = [Path(name) for name in checkpoint.files if not name.startswith("arcade_envs/")]
            newer = [file for file in files if file.exists() and file.stat().st_mtime > path.stat().st_mtime]
            if not _start_over_for(list(map(str, newer))):
                checkpoint.replace(saved)
                path.unlink()
                return saved
    return []


def _are_of_this_run(job: Job, pool: Pool, saved: list[Played]) -> bool:
    endings: list[Endings] = [{} for _ in job.entrants]
    for played in saved:
        if played.entrant >= len(endings) or max(played.episodes) >= job.episodes:
            return False
        endings[played.entrant] |= played.endings()
    return any(endings) and all(
        _plays_alike(job, pool, entrant, dict(islice(own.items(), count)))
        for count in _SAMPLES
        for entrant, own in enumerate(endings)
    )


def _plays_alike(job: Job, pool: Pool, entrant: int, expected: Endings) -> bool:
    waiting = [job.chunk(entrant, sorted(expected))] if expected else []
    while waiting:
        again, rest = pool.play(waiting.pop())
        if again.endings().items() - expected.items():
            return False
        waiting += rest
    return True


def _start_over_for(changed: list[str]) -> bool:
    if changed:
        warn(f"Starting over, since {', '.join(changed[:5])} changed after the interruption.")
    return bool(changed)
