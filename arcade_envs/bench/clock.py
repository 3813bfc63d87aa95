"""The clock of an entrant's moves. Its deadline is in shared memory, where the supervisor can watch it."""

import builtins
import mmap
import sys
import time
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arcade_envs.bench.outcomes import FaultError, Outcome

PATIENCE = 900.0
"""Seconds allowed for loading an entrant, and for each import or compilation within a move."""
START_UP = 5.0
"""Seconds added to the limit of a program's first move, during which it is still starting."""

_DEADLINE, _MOVE = range(2)
SHARED_BYTES = 16


class Clock:
    """Both processes open the same file. The worker sets the clock, and the supervisor reads it."""

    def __init__(self, path: str, limit: float) -> None:
        with Path(path).open("r+b") as file:
            self._memory = mmap.mmap(file.fileno(), SHARED_BYTES)
        self._shared = memoryview(self._memory).cast("d")
        self.time_limit = self.limit = limit
        self._grace = self._started = self._paused_at = 0.0
        self._pauses = 0
        self._watching_imports = False
        self._plain_import = builtins.__import__

    @property
    def overdue(self) -> bool:
        return 0 < self._shared[_DEADLINE] < time.monotonic()

    @property
    def move(self) -> int:
        """The number of the latest move of this batch, or 0 before its first."""
        return int(self._shared[_MOVE])

    def stall(self) -> FaultError:
        return FaultError(Outcome.STALLED, f"no move within {self.time_limit:g} s")

    def rewind(self) -> None:
        self._shared[_MOVE] = 0

    @contextmanager
    def loading(self, grace: float) -> Iterator[None]:
        """Wrap the making of a policy. Its first move gets `grace` more seconds, and imports for free."""
        self._shared[_DEADLINE] = time.monotonic() + PATIENCE
        try:
            yield
        finally:
            self._shared[_DEADLINE] = 0
        self._grace, self._watching_imports = grace, True

    def start(self, move: int) -> None:
        if self._watching_imports:
            self._plain_import, builtins.__import__ = builtins.__import__, self._import_off_the_clock
        self.limit = self.time_limit + self._grace
        self._shared[_MOVE] = move
        self._shared[_DEADLINE] = time.monotonic() + self.limit
        self._started = time.perf_counter()

    def stop(self) -> float:
        """The seconds since `start`, without the pauses."""
        elapsed = time.perf_counter() - self._started
        self._shared[_DEADLINE] = self._grace = 0
        if self._watching_imports:
            builtins.__import__, self._watching_imports = self._plain_import, False
        return elapsed

    def pause(self) -> None:
        self._pauses += 1
        if self._pauses == 1:
            self._paused_at = time.perf_counter()
            self._shift_deadline(PATIENCE)

    def resume(self) -> None:
        self._pauses -= 1
        if self._pauses == 0:
            length = time.perf_counter() - self._paused_at
            self._started += length
            self._shift_deadline(length - PATIENCE)

    def excuse_compilation(self) -> None:
        """Pause whenever Numba compiles, which it does at a function's first call, however late that is."""
        from numba.core import event

        methods = {"on_start": lambda *_: self.pause(), "on_end": lambda *_: self.resume()}
        event.register("numba:compiler_lock", type("Pauser", (event.Listener,), methods)())

    def close(self) -> None:
        self._shared.release()
        self._memory.close()

    def _shift_deadline(self, seconds: float) -> None:
        if self._shared[_DEADLINE]:
            self._shared[_DEADLINE] += seconds

    def _import_off_the_clock(self, name: str, *arguments: Any, **keywords: Any) -> Any:
        if name in sys.modules:
            return self._plain_import(name, *arguments, **keywords)
        self.pause()
        try:
            return self._plain_import(name, *arguments, **keywords)
        finally:
            self.resume()
