"""Play chunks on this machine's cores."""

import os
from collections.abc import Generator, Iterator
from concurrent.futures import FIRST_COMPLETED, Future, ThreadPoolExecutor, wait
from itertools import islice

from arcade_envs.bench.job import Chunk
from arcade_envs.bench.outcomes import Played
from arcade_envs.bench.pool import Digests, Pool


class LocalCores:
    def __init__(self, pool: Pool, workers: int | None) -> None:
        self.pool = pool
        self.workers = workers or _available_cores()

    def play(self, chunks: Iterator[Chunk]) -> Generator[tuple[Played, Digests], None, None]:
        """The results as they come. Few chunks wait at a time, so memory does not grow with the run."""
        running: set[Future[tuple[Played, Digests]]] = set()
        with ThreadPoolExecutor(self.workers) as threads:
            try:
                while True:
                    more = islice(chunks, 2 * self.workers - len(running))
                    running.update(threads.submit(self.pool.play, chunk) for chunk in more)
                    if not running:
                        return
                    # With a timeout, because Windows delivers no Ctrl-C during a wait without one.
                    done, running = wait(running, timeout=0.2, return_when=FIRST_COMPLETED)
                    yield from (future.result() for future in done)
            finally:
                self.pool.close()  # which frees the threads, if the run is ending early

    def close(self) -> None:
        self.pool.close()


def _available_cores() -> int:
    return len(os.sched_getaffinity(0)) if hasattr(os, "sched_getaffinity") else os.cpu_count() or 1
