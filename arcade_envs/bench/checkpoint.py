"""The file of finished chunks, from which an interrupted run resumes. One line of JSON a chunk."""

import contextlib
import json
import os
import tempfile
import time
from collections.abc import Iterator
from pathlib import Path

import platformdirs

from arcade_envs.bench.outcomes import RECORD, Played, column, from_columns

VERSION = 1
_KEPT_SECONDS = 30 * 24 * 3600


class Checkpoint:
    """Its name holds a hash of all that decides the results, so no other run can find it."""

    def __init__(self, folder: str | os.PathLike[str] | None, fingerprint: str) -> None:
        home = _default_folder() if folder is None else Path(folder)
        home.mkdir(parents=True, exist_ok=True)
        self.path = home / f"bench-v{VERSION}-{fingerprint[:32]}.jsonl"

    def read(self) -> Iterator[Played]:
        with contextlib.suppress(FileNotFoundError), self.path.open("rb") as file:
            for line in file:
                try:
                    entry = json.loads(line)
                    causes = {int(episode): cause for episode, cause in entry["causes"].items()}
                    played = Played(entry["entrant"], entry["episodes"], from_columns(entry), causes)
                except (ValueError, KeyError, TypeError):  # cut short by a crash; it is played again
                    continue
                yield played

    def append(self, played: Played) -> None:
        columns = {name: column(played.records, name) for name in RECORD.names or ()}
        entry = {"entrant": played.entrant, "episodes": played.episodes, **columns, "causes": played.causes}
        with self.path.open("ab", buffering=0) as file:
            # The line break comes first, to end a line that a crash left open.
            file.write(b"\n" + json.dumps(entry, separators=(",", ":")).encode())

    def remove(self) -> None:
        self.path.unlink(missing_ok=True)


def _default_folder() -> Path:
    folder = platformdirs.user_cache_path("arcade_envs", appauthor=False) / "bench"
    try:
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return Path(tempfile.gettempdir())
    for path in folder.glob("bench-v*.jsonl"):
        with contextlib.suppress(OSError):
            if path.stat().st_mtime < time.time() - _KEPT_SECONDS:
                path.unlink()
    return folder
