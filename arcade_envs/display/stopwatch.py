"""The clock of a person's game."""

import time


class Stopwatch:
    """Call it for the seconds that it has run."""

    def __init__(self) -> None:
        self._earlier = 0.0
        self._since: float | None = None

    def __call__(self) -> float:
        return self._earlier + (0.0 if self._since is None else time.monotonic() - self._since)

    def run(self, running: bool) -> None:
        self._earlier, self._since = self(), time.monotonic() if running else None

    def clear(self) -> None:
        self._earlier, self._since = 0.0, None
