"""Worker processes that play chunks, and the search for the episode in which an entrant failed."""

import threading
from collections.abc import Iterator
from contextlib import contextmanager
from typing import Any

import numpy as np

from arcade_envs.bench.job import Chunk
from arcade_envs.bench.outcomes import RECORD, FaultError, Outcome, Played
from arcade_envs.bench.process import Briefing, WorkerDiedError, WorkerProcess

Digests = set[tuple[str, str]]
"""Pairs of a file and a hash of it. A file that has two has changed."""


class Pool:
    """Any number of threads may call it at once. Each gets a process, which is kept for the next call."""

    def __init__(self, briefing: Briefing) -> None:
        self.briefing = briefing
        self._lock = threading.Lock()
        self._idle: list[WorkerProcess] = []
        self._busy: set[WorkerProcess] = set()
        self._closed = False

    def inspect(self, entrant: int) -> tuple[Any, Digests]:
        """Load an entrant, or raise. Returns the files near it, and those that it is made of."""
        with self._process() as process:
            answer, digests = process.request("inspect", entrant)
        if isinstance(answer, Exception):
            raise answer
        return answer, set(digests.items())

    def play(self, chunk: Chunk) -> tuple[Played, Digests]:
        digests: Digests = set()
        parts = [part for batch in chunk.batches for part in self._play(chunk.entrant, batch, digests)]
        episodes = [episode for part in parts for episode in part.episodes]
        causes = {episode: cause for part in parts for episode, cause in part.causes.items()}
        return Played(chunk.entrant, episodes, np.concatenate([p.records for p in parts]), causes), digests

    def close(self) -> None:
        with self._lock:
            self._closed = True
            for process in self._busy:
                process.kill()
            while self._idle:
                self._idle.pop().close()

    def _play(self, entrant: int, batch: list[int], digests: Digests, retries: int = 1) -> Iterator[Played]:
        """A failure counts only in an episode played alone, so that it costs no other episode anything."""
        answer, move = self._attempt(entrant, batch, digests)
        if isinstance(answer, np.ndarray):
            yield Played(entrant, batch, answer, {})
        elif len(batch) > 1:
            middle = len(batch) // 2
            yield from self._play(entrant, batch[:middle], digests)
            yield from self._play(entrant, batch[middle:], digests)
        elif isinstance(answer, WorkerDiedError) and retries:  # it may have been killed from outside
            yield from self._play(entrant, batch, digests, retries - 1)
        elif not move:
            raise ChildProcessError(f"{answer} before the first move")
        else:
            fault = answer if isinstance(answer, FaultError) else FaultError(Outcome.CRASHED, str(answer))
            records = np.array([(0, move - 1, 0, fault.outcome)], RECORD)
            yield Played(entrant, batch, records, {batch[0]: fault.cause})

    def _attempt(self, entrant: int, batch: list[int], digests: Digests) -> tuple[Any, int]:
        """The records, or the failure and the number of the move in which it came."""
        move = 0
        try:
            with self._process() as process:
                try:
                    answer, loaded = process.request("play", entrant, batch)
                finally:
                    move = process.clock.move
        except WorkerDiedError as death:
            return process.clock.stall() if process.stalled and move else death, move
        digests.update(loaded.items())
        if isinstance(answer, ValueError):
            raise answer
        return answer, move

    @contextmanager
    def _process(self) -> Iterator[WorkerProcess]:
        with self._lock:
            if self._closed:
                raise InterruptedError("the run has ended")
            while self._idle and not self._idle[-1].alive:
                self._idle.pop().close()
            process = self._idle.pop() if self._idle else WorkerProcess(self.briefing)
            self._busy.add(process)
        reusable = False
        try:
            yield process
            reusable = True
        finally:
            with self._lock:
                self._busy.remove(process)
                if reusable and not self._closed and not process.stalled:
                    self._idle.append(process)
                else:
                    process.close()
