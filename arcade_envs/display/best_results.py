"""A person's best scores and times, kept in one JSON file in their data folder."""

import itertools
import json
import logging
import os
from collections.abc import Callable
from pathlib import Path

import platformdirs

from arcade_envs._util.files import replacing

VERSION = 1

_log = logging.getLogger(__name__)


def records_path() -> Path:
    return platformdirs.user_data_path("arcade-envs", appauthor=False) / "best.json"


class Record:
    """The best result under one name. Trouble with the file is reported, and never ends a game."""

    def __init__(self, name: str, better: Callable[[float, float], float]) -> None:
        """`better` is `max` for a score and `min` for a time."""
        self._name, self._better, self._path = name, better, records_path()
        self.best: float | None = None
        try:
            self.best = _read(self._path).get(name)
        except OSError as error:
            _log.warning("The best results cannot be read: %s", error)

    def offer(self, result: float) -> bool:
        """Keep the result if it is the best so far, and say whether it is."""
        if not self._beats(result, self.best):
            return False
        self.best = result
        try:
            stored = _read(self._path)  # again, since another window may have written meanwhile
            if self._beats(result, stored.get(self._name)):
                _write(self._path, {**stored, self._name: result})
            else:
                self.best = stored[self._name]
        except OSError as error:
            _log.warning("Your best result, %s, is not saved: %s", result, error)
        return self.best == result

    def _beats(self, result: float, best: float | None) -> bool:
        return best is None or self._better(result, best) != best


def _read(path: Path) -> dict[str, float]:
    try:
        return _parse(path)
    except FileNotFoundError:
        return {}
    except (ValueError, RecursionError) as error:
        names = (path.with_name(f"{path.name}.damaged-{number}") for number in itertools.count(1))
        aside = path.rename(next(name for name in names if not name.exists()))
        _log.warning(
            "%s is damaged (%s). It is now %s, and the records start afresh.", path, error, aside.name
        )
        return {}


def _parse(path: Path) -> dict[str, float]:
    content = json.loads(path.read_bytes())
    version = content.get("version") if isinstance(content, dict) else None
    if type(version) is not int or version < 1:
        raise ValueError('it has no "version"')
    if version > VERSION:  # not damage: the file stays as it is
        raise OSError(f"{path} has version {version}, which needs a newer arcade-envs")
    if not isinstance(best := content.get("best"), dict):
        raise ValueError('it has no table "best"')
    for name, result in best.items():
        if type(result) not in (int, float) or not 0 <= result < 2**63:
            raise ValueError(f"{name!r} is {result!r}, which is no score or time")
    return best


def _write(path: Path, best: dict[str, float]) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    with replacing(path) as draft, draft.open("w", encoding="utf-8") as file:
        file.write(json.dumps({"version": VERSION, "best": best}, indent=2) + "\n")
        file.flush()
        os.fsync(file.fileno())
