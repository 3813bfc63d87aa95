"""What a run has gathered so far, and what it plays next."""

import heapq
from collections.abc import Iterator

import numpy as np

from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.job import Chunk, Job
from arcade_envs.bench.outcomes import RECORD, TEXT_RECORD, Outcome, Played

TRIAL = 6
"""An entrant that fails in each of its first so many episodes is given up."""


class Tally:
    def __init__(self, job: Job) -> None:
        self.job = job
        kinds = [TEXT_RECORD if isinstance(entrant, LLM) else RECORD for entrant in job.entrants]
        self.records = [np.zeros(job.episodes, kind) for kind in kinds]
        self.causes: list[dict[int, str]] = [{} for _ in kinds]
        self.done = [0] * len(kinds)
        self.given_up: set[int] = set()

    def add(self, played: Played) -> None:
        entrant, records, causes = played.entrant, self.records[played.entrant], self.causes[played.entrant]
        if entrant in self.given_up:
            return
        self.done[entrant] += int(np.sum(records["outcome"][played.episodes] == Outcome.UNPLAYED))
        records[played.episodes] = played.records
        causes.update(played.causes)
        if all(episode in causes for episode in range(TRIAL)):
            # What else it has played depends on the workers, and the results must not.
            records[TRIAL:], self.causes[entrant] = 0, {episode: causes[episode] for episode in range(TRIAL)}
            self.done[entrant] = len(records)
            self.given_up.add(entrant)

    def waiting(self, entrant: int) -> np.ndarray:
        return np.flatnonzero(self.records[entrant]["outcome"] == Outcome.UNPLAYED)

    @property
    def complete(self) -> bool:
        return min(self.done) == self.job.episodes

    def __str__(self) -> str:
        return f"{sum(self.done):,} of {len(self.done) * self.job.episodes:,} episodes saved"


class Queue(Iterator[Chunk]):
    """The chunks that a tally lacks. After it has run empty, it can give more that were put back."""

    def __init__(self, tally: Tally, batch_size: int, workers: int) -> None:
        waiting = list(map(tally.waiting, range(len(tally.records))))
        self.tally, self.fresh = tally, tally.job.chunks(waiting, batch_size, workers)
        self.returned: list[tuple[int, Chunk]] = []

    def put_back(self, chunks: list[Chunk]) -> None:
        """The earliest episodes come first again, since they decide whether an entrant is given up."""
        for chunk in chunks:
            heapq.heappush(self.returned, (chunk.batches[0][0], chunk))

    def __next__(self) -> Chunk:
        while True:
            chunk = heapq.heappop(self.returned)[1] if self.returned else next(self.fresh)
            if chunk.entrant not in self.tally.given_up:
                return chunk
