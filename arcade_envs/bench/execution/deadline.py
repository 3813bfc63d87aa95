"""The deadline of an entrant's move. It is in shared memory, where the supervisor can watch it."""

import mmap
import time
from pathlib import Path

from arcade_envs.bench.outcomes import FaultError, Outcome

PATIENCE = 900.0
"""Seconds allowed for loading an entrant, and for each compilation within a move."""

_DUE, _MOVE = range(2)
SHARED_BYTES = 16


class Deadline:
    """Both processes open the same file. The worker sets the deadline, and the supervisor reads it."""

    def __init__(self, path: str, limit: float) -> None:
        with Path(path).open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), SHARED_BYTES)
        self._shared = memoryview(self._memory).cast("d")
        self.limit = limit
        self._started = 0.0

    @property
    def overdue(self) -> bool:
        return 0 < self._shared[_DUE] < time.monotonic()

    @property
    def move(self) -> int:
        """The number of the latest move of this batch, or 0 before its first."""
        return int(self._shared[_MOVE])

    def stall(self, hint: str = "") -> FaultError:
        return FaultError(Outcome.STALLED, f"no move within {self.limit:g} s{hint}")

    def start(self, move: int, seconds: float) -> None:
        self._shared[_MOVE], self._shared[_DUE] = move, time.monotonic() + seconds
        self._started = time.perf_counter()

    def postpone(self, seconds: float) -> None:
        if self._shared[_DUE]:
            self._shared[_DUE] += seconds
            self._started += seconds

    def stop(self) -> float:
        """The seconds since `start`, less those by which the deadline was postponed."""
        self._shared[_DUE] = 0
        return time.perf_counter() - self._started

    def close(self) -> None:
        self._shared.release()
        self._memory.close()
