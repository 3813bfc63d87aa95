"""A person's best scores and times."""

import logging
from collections.abc import Callable, Mapping
from typing import Any

from arcade_envs.display.stored import StoredTable

_FILE = StoredTable("best", 1, lambda result: type(result) in (int, float) and 0 <= result < 2**63)

_log = logging.getLogger(__name__)


def name_of_tasks(rules: Mapping[str, Any]) -> str:
    """The end of a record's name. A limited set of tasks can be learned by heart, so it has its own."""
    return (
        f" num_tasks={rules['num_tasks']} start_task={rules['start_task']}" if rules.get("num_tasks") else ""
    )


class Record:
    """The best result under one name. Trouble with the file is reported, and never ends a game."""

    def __init__(self, name: str, better: Callable[[float, float], float]) -> None:
        """`better` is `max` for a score and `min` for a time."""
        self._name, self._better = name, better
        self.best: float | None = None
        try:
            self.best = _FILE.read().get(name)
        except OSError as error:
            _log.warning("The best results cannot be read: %s", error)

    def offer(self, result: float) -> bool:
        """Keep the result if it is the best so far, and say whether it is."""
        if not self._beats(result, self.best):
            return False
        self.best = result
        try:
            stored = _FILE.read()  # again, since another window may have written meanwhile
            if self._beats(result, stored.get(self._name)):
                _FILE.write({**stored, self._name: result})
            else:
                self.best = stored[self._name]
        except OSError as error:
            _log.warning("Your best result, %s, is not saved: %s", result, error)
        return self.best == result

    def _beats(self, result: float, best: float | None) -> bool:
        return best is None or self._better(result, best) != best
