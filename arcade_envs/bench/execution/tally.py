"""What a run has gathered so far, what it plays next, and what it says of that on standard error."""

import heapq
import sys
from collections.abc import Iterator
from itertools import pairwise

import numpy as np
from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from arcade_envs._util.words import counted, printable
from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.job import Chunk, Job
from arcade_envs.bench.outcomes import GAP, RECORD, TEXT_RECORD, Outcome, Played
from arcade_envs.bench.results import Result
from arcade_envs.registry import game_spec

TRIAL = 6
"""An entrant that fails in each of its first so many episodes is given up."""


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)  # Rich moves it above the bars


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
        for name in played.records.dtype.names or ():  # an older checkpoint has fewer
            records[name][played.episodes] = played.records[name]
        causes.update(played.causes)
        if all(episode in causes for episode in range(TRIAL)):
            # What else it has played depends on the workers, and the results must not.
            records[TRIAL:], self.causes[entrant] = 0, {episode: causes[episode] for episode in range(TRIAL)}
            for each in {entrant, *self.job.ladders.get(entrant, [])[:-1]}:
                self.done[each] = len(records)
                self.given_up.add(each)

    def waiting(self, entrant: int) -> np.ndarray:
        return np.flatnonzero(self.records[entrant]["outcome"] == Outcome.UNPLAYED)

    @property
    def complete(self) -> bool:
        return min(self.done) == self.job.episodes

    def __str__(self) -> str:
        done = [self.done[entrant] for entrant in self.job.contenders]
        return f"{sum(done):,} of {len(done) * self.job.episodes:,} episodes saved"

    def results(self) -> list[Result]:
        metric = game_spec(self.job.setup.env_id).metric
        return [
            Result(self.job.names[entrant], metric, self._with_gap(entrant), self.causes[entrant])
            for entrant in self.job.contenders
        ]

    def _with_gap(self, entrant: int) -> np.ndarray:
        """Its records, and what each rung of its ladder gains over the one before."""
        records, ladder = self.records[entrant], self.job.ladders.get(entrant)
        if not ladder or entrant in self.given_up:
            return records
        for rung in ladder:
            if rung != entrant and (causes := self.causes[rung]):
                effect = "it has no gap" if rung in self.given_up else "its gap counts that as lost"
                failed = f"{self.job.names[rung]}, failed in {counted(len(causes), 'episode')}"
                warn(f"{failed}, so {effect}: {causes[min(causes)]}")
        if self.given_up.intersection(ladder):
            return records
        names = [GAP + skill for skill in self.job.contest.SKILLS]
        wider = np.zeros(len(records), RECORD.descr + [(name, np.int64) for name in names])
        wider[list(RECORD.names or ())] = records
        for name, (lower, higher) in zip(names, pairwise(ladder), strict=True):
            wider[name] = self.records[higher]["score"] - self.records[lower]["score"]
        return wider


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


class Bars:
    """One bar per entrant, on a terminal, and a warning at each one's first failure."""

    def __init__(self, tally: Tally, visible: bool) -> None:
        self.tally, self.visible, console = tally, visible, Console(stderr=True)
        self.progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=console,
            transient=True,
            refresh_per_second=4,
            disable=not (visible and (console.is_terminal or console.is_jupyter)),
        )
        self.tasks = [
            self.progress.add_task(name[-40:], total=tally.job.episodes) for name in tally.job.names
        ]
        self.has_failed = set(tally.job.helped)  # whose failures are told with the results
        self.given_up = set(tally.job.helped)
        self.progress.start()

    def close(self) -> None:
        if not self.progress.disable:
            self.progress.stop()

    def resume(self) -> None:
        for task, count in zip(self.tasks, self.tally.done, strict=True):
            self.progress.reset(task, completed=count)
        if self.visible and any(self.tally.done):
            warn(f"Resuming with {self.tally}.")

    def advance(self, played: Played) -> None:
        entrant, name = played.entrant, self.tally.job.names[played.entrant]
        self.progress.update(self.tasks[entrant], completed=self.tally.done[entrant])
        if played.causes and entrant not in self.has_failed:
            self.has_failed.add(entrant)
            episode, cause = min(played.causes.items())
            warn(f"{name} failed in episode {episode}: {cause}")
        if entrant in self.tally.given_up - self.given_up:
            self.given_up.add(entrant)
            warn(f"Giving up on {name}, whose first {TRIAL} episodes all failed.")
