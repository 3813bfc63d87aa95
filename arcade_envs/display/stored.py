"""The versioned JSON files in a person's data folder. Each holds one table."""

import itertools
import json
import logging
import os
from collections.abc import Callable
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import platformdirs

from arcade_envs._util.files import replacing

_log = logging.getLogger(__name__)


@dataclass(frozen=True)
class StoredTable:
    """The file `NAME.json`, which holds `{"version": ..., NAME: {...}}`."""

    name: str
    version: int
    is_entry: Callable[[Any], bool]

    @property
    def path(self) -> Path:
        return platformdirs.user_data_path("arcade-envs", appauthor=False) / f"{self.name}.json"

    def read(self) -> dict[str, Any]:
        """The table. A damaged file is set aside, and one of a newer version raises OSError."""
        path = self.path
        try:
            return self._parse(path.read_bytes())
        except FileNotFoundError:
            return {}
        except (ValueError, RecursionError) as error:
            names = (path.with_name(f"{path.name}.damaged-{number}") for number in itertools.count(1))
            aside = path.rename(next(name for name in names if not name.exists()))
            _log.warning("%s is damaged (%s). It is now %s, and starts afresh.", path, error, aside.name)
            return {}

    def write(self, table: dict[str, Any]) -> None:
        self.path.parent.mkdir(parents=True, exist_ok=True)
        with replacing(self.path) as draft, draft.open("w", encoding="utf-8") as file:
            file.write(json.dumps({"version": self.version, self.name: table}, indent=2) + "\n")
            file.flush()
            os.fsync(file.fileno())

    def _parse(self, data: bytes) -> dict[str, Any]:
        content = json.loads(data)
        version = content.get("version") if isinstance(content, dict) else None
        if type(version) is not int or version < 1:
            raise ValueError('it has no "version"')
        if version > self.version:  # not damage: the file stays as it is
            raise OSError(f"{self.path} has version {version}, which needs a newer arcade-envs")
        if not isinstance(table := content.get(self.name), dict):
            raise ValueError(f'it has no table "{self.name}"')
        for key, entry in table.items():
            if not self.is_entry(entry):
                raise ValueError(f"{key!r} cannot be {entry!r}")
        return table
