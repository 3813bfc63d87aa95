"""The file of finished chunks, from which an interrupted run resumes. One line of JSON per chunk."""

import contextlib
import hashlib
import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import platformdirs

from arcade_envs._util.files import writable_folder
from arcade_envs.bench.execution.progress import warn
from arcade_envs.bench.outcomes import Played, column, from_columns

VERSION = 2
"""Version 1 has the same chunks, but no first line, and a name from which its settings cannot be told."""
_KEPT_SECONDS = 30 * 24 * 3600


class Checkpoint:
    """Its name holds a hash of the settings and one of the `files`, which its first line lists."""

    def __init__(self, folder: str | os.PathLike[str] | None, settings: Any, files: dict[str, str]) -> None:
        home = _default_folder() if folder is None else Path(folder).expanduser()
        if not writable_folder(home):
            raise PermissionError(f"cannot write checkpoints in {home}")
        self.files, self._stem, self._has_failed = files, f"bench-v{VERSION}-{_hash(settings)}", False
        self.path = home / f"{self._stem}-{_hash(files)}.jsonl"

    def changed_files(self) -> list[str]:
        """Those that keep a run from taking up what was saved with the same settings."""
        changed: set[tuple[str, str]] = set()
        for path in self.path.parent.glob(f"{self._stem}-*"):
            with contextlib.suppress(OSError, ValueError), path.open("rb") as file:
                changed |= json.loads(file.readline()).items() ^ self.files.items()
        return sorted({name for name, _ in changed})

    def append(self, played: Played) -> None:
        columns = {name: column(played.records, name) for name in played.records.dtype.names or ()}
        entry = {"entrant": played.entrant, "episodes": played.episodes, **columns, "causes": played.causes}
        try:
            with self.path.open("ab") as file:
                if not file.tell():
                    file.write(json.dumps(self.files).encode())
                # The line break comes first, to end a line that a crash left open.
                file.write(b"\n" + json.dumps(entry, separators=(",", ":")).encode())
        except OSError as error:
            if not self._has_failed:
                warn(f"Cannot write {self.path}: {error.strerror}. The run goes on, but may not resume.")
            self._has_failed = True

    def replace(self, chunks: list[Played]) -> None:
        self.remove()
        for played in chunks:
            self.append(played)

    def remove(self) -> None:
        for path in self.path.parent.glob(f"{self._stem}-*"):
            path.unlink(missing_ok=True)


def read(path: Path) -> Iterator[Played]:
    with contextlib.suppress(FileNotFoundError), path.open("rb") as file:
        for line in file:
            try:
                entry = json.loads(line)
                causes = {int(episode): cause for episode, cause in entry["causes"].items()}
                played = Played(entry["entrant"], entry["episodes"], from_columns(entry), causes)
            except (ValueError, KeyError, TypeError):  # the first line, or one that a crash cut short
                continue
            yield played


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
