"""What a run says on standard error while it is under way."""

import sys

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from arcade_envs.bench.execution.tally import TRIAL, Tally
from arcade_envs.bench.outcomes import Played, printable


def warn(text: str) -> None:
    print(printable(text), file=sys.stderr, flush=True)  # Rich moves it above the bars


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
        self.tasks = [self.progress.add_task(name[:40], total=tally.job.episodes) for name in tally.job.names]
        self.has_failed: set[int] = set()
        self.given_up: set[int] = set()

    def __enter__(self) -> "Bars":
        self.progress.start()
        return self

    def __exit__(self, *_: object) -> None:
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
