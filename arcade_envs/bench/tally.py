"""What a run has gathered so far."""

import numpy as np

from arcade_envs.bench.job import Job
from arcade_envs.bench.outcomes import RECORD, Outcome, Played
from arcade_envs.bench.pool import Digests


class Tally:
    """The episodes played so far, and the versions of the files that played them."""

    def __init__(self, job: Job) -> None:
        self.records = np.zeros((len(job.entrants), job.episodes), RECORD)
        self.causes: list[dict[int, str]] = [{} for _ in job.entrants]
        self.digests: dict[str, str] = {}

    def add(self, played: Played) -> None:
        self.records[played.entrant, played.episodes] = played.records
        self.causes[played.entrant].update(played.causes)

    def check_unchanged(self, digests: Digests) -> None:
        for file, digest in sorted(digests):
            if self.digests.setdefault(file, digest) != digest:
                raise ValueError(f"{file} changed during the run, or is not the same on every worker")

    def done(self) -> list[int]:
        return np.count_nonzero(self.records["outcome"], axis=1).tolist()

    def waiting(self) -> list[np.ndarray]:
        return [np.flatnonzero(outcomes == Outcome.UNPLAYED) for outcomes in self.records["outcome"]]

    def __str__(self) -> str:
        return f"{sum(self.done()):,} of {self.records.size:,} episodes saved"
