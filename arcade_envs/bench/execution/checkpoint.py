"""The file of finished chunks, and the checks by which an interrupted run may take them up again."""

import contextlib
import hashlib
import json
import tempfile
import time
from collections.abc import Iterator
from itertools import islice
from pathlib import Path
from typing import Any

import numpy as np
import platformdirs

from arcade_envs._util.files import AnyPath, writable_folder
from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.execution.pool import Pool
from arcade_envs.bench.execution.tally import warn
from arcade_envs.bench.job import DEFAULT_TIME_LIMIT, LLM_TIME_LIMIT, Job
from arcade_envs.bench.outcomes import RECORD, Endings, Played, from_columns, to_columns

VERSION = 3
"""Version 2 has the time limit in its name and not in its chunks. Version 1 has no first line either."""
_SINCE_VERSION_2 = ("reward_point", "reward_hit", "reward_miss")  # arguments that its names cannot hold
_KEPT_SECONDS = 30 * 24 * 3600
_SAMPLES = (2, 64)  # episodes per entrant; the first few turn away another run's file quickly
_OWN_FILES = "arcade_envs/"


class Checkpoint:
    """A line of JSON with the digests of the entrants' `files`, and then one line for each chunk.

    Its name holds a hash of the settings, and one of those digests.
    """

    def __init__(self, folder: AnyPath | None, job: Job, settings: dict[str, Any]) -> None:
        self.folder = _default_folder() if folder is None else Path(folder).expanduser()
        if not writable_folder(self.folder):
            raise PermissionError(f"cannot write checkpoints in {self.folder}")
        recording = job.record and [str(job.record), job.only_losses]
        self.run = f"bench-v{VERSION}-{_hash([settings | {'time_limit': None}, recording])}"
        rules = {key: value for key, value in settings["env_kwargs"].items() if key not in _SINCE_VERSION_2}
        former = settings | {"arcade_envs": "0.1.0", "env_kwargs": rules}
        self._runs_of_version_2 = {
            f"bench-v2-{_hash([former | {'time_limit': limit}, recording])}"
            for limit in (job.time_limit, DEFAULT_TIME_LIMIT, LLM_TIME_LIMIT)
        }
        self.files: dict[str, str] = {}
        self._time_limit, self._has_failed = job.time_limit, False

    @property
    def path(self) -> Path:
        return self.folder / f"{self.run}-{_hash(self.files)}.jsonl"

    def of_version_2(self) -> list[Path]:
        return [path for run in self._runs_of_version_2 for path in self.folder.glob(f"{run}-*")]

    def with_same_settings(self) -> list[Path]:
        """Whatever the entrants' files were. The latest comes last."""
        paths = [*self.folder.glob(f"{self.run}-*"), *self.of_version_2()]
        return sorted(paths, key=lambda path: (path == self.path, path.stat().st_mtime))

    def changed_since(self, path: Path) -> list[str]:
        """The entrants' files that differ from those with which `path` was written."""
        if not path.name.startswith(self.run):  # by an earlier release, so this package's files do differ
            files = [Path(name) for name in self.files if not name.startswith(_OWN_FILES)]
            written = path.stat().st_mtime
            return [str(file) for file in files if file.exists() and file.stat().st_mtime > written]
        with contextlib.suppress(ValueError), path.open("rb") as file:
            return sorted({name for name, _ in json.loads(file.readline()).items() ^ self.files.items()})
        return [] if path == self.path else ["a file"]

    def append(self, played: Played) -> None:
        entry = {"entrant": played.entrant, "episodes": played.episodes, **to_columns(played.records)}
        entry |= {"causes": played.causes, "time_limit": self._time_limit}
        line = json.dumps(entry, separators=(",", ":"), default=np.ndarray.tolist)
        try:
            with self.path.open("ab") as file:
                if not file.tell():
                    file.write(json.dumps(self.files).encode())
                # The break comes first, to end a line that a crash left open.
                file.write(f"\n{line}".encode())
        except OSError as error:
            if not self._has_failed:
                warn(f"Cannot write {self.path}: {error.strerror}. The run goes on, but may not resume.")
            self._has_failed = True

    def replace(self, chunks: list[Played]) -> None:
        self.path.unlink(missing_ok=True)
        for played in chunks:
            self.append(played)

    def remove(self) -> None:
        for path in self.with_same_settings():
            path.unlink(missing_ok=True)


def read(path: Path, time_limit: float) -> Iterator[Played]:
    """The saved episodes that would have ended the same under this time limit."""
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
                causes = {int(episode): cause for episode, cause in entry["causes"].items()}
                played = Played(entry["entrant"], entry["episodes"], from_columns(entry), causes)
            except (ValueError, KeyError, TypeError):  # the first line, or one that a crash cut short
                continue
            limit = entry.get("time_limit", 0)
            if limit < time_limit:
                played = played.without_stalls()
            if played.episodes and (limit <= time_limit or _is_a_models(played)):
                yield played


def still_valid(job: Job, pool: Pool, checkpoint: Checkpoint) -> list[Played]:
    """The saved chunks that may be kept. The user is told why the others are not."""
    if not (paths := checkpoint.with_same_settings()):
        return _recognised_by_their_games(job, pool, checkpoint)
    saved = kept = list(read(paths[-1], job.time_limit))
    if _start_over_for(checkpoint.changed_since(paths[-1])):
        kept = list(filter(_is_a_models, saved))
    # No digest covers the weights that an entrant reads by itself, but its games show them.
    for index, name in enumerate(job.names):
        own = [played.endings() for played in kept if played.entrant == index and not _is_a_models(played)]
        if not _plays_alike(job, pool, index, max(own, key=len, default={})):
            warn(
                f"Starting over for {name}, which now plays saved episodes differently: "
                "a file that it reads has changed, or its randomness does not follow from its seed."
            )
            stale = {index, *job.ladders.get(index, [])[:-1]}
            kept = [played for played in kept if played.entrant not in stale]
    if paths[-1] != checkpoint.path or len(kept) < len(saved):
        checkpoint.replace(kept)
    return kept


def _is_a_models(played: Played) -> bool:
    """A language model's games cost money, and depend on neither a file nor the time limit."""
    return played.records.dtype != RECORD


def _recognised_by_their_games(job: Job, pool: Pool, checkpoint: Checkpoint) -> list[Played]:
    """Those in a file of an earlier release, from whose name this run's settings cannot be told."""
    if job.record or any(isinstance(entrant, LLM) for entrant in job.entrants):
        return []
    for path in checkpoint.folder.glob("bench-v[12]-*.jsonl"):
        saved = list(read(path, job.time_limit))
        if _are_of_this_run(job, pool, saved) and not _start_over_for(checkpoint.changed_since(path)):
            checkpoint.replace(saved)
            path.unlink()
            return saved
    return []


def _are_of_this_run(job: Job, pool: Pool, saved: list[Played]) -> bool:
    endings: list[Endings] = [{} for _ in job.contenders]
    for played in saved:
        if played.entrant >= len(endings) or max(played.episodes) >= job.episodes or _is_a_models(played):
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


def _hash(value: Any) -> str:
    return hashlib.sha256(json.dumps(value, sort_keys=True).encode()).hexdigest()[:16]


def _default_folder() -> Path:
    folder = platformdirs.user_cache_path("arcade_envs", appauthor=False) / "bench"
    if not writable_folder(folder):
        return Path(tempfile.gettempdir())
    for path in folder.glob("bench-v*.jsonl"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
    return folder
