"""What a run says on standard error while it is under way."""

from rich.console import Console
from rich.progress import BarColumn, MofNCompleteColumn, Progress, TextColumn, TimeRemainingColumn

from arcade_envs.bench.outcomes import Played


class Bars:
    """One bar per entrant, on a terminal. Notes go to a log file too."""

    def __init__(self, names: list[str], episodes: int, visible: bool) -> None:
        self.names = names
        self.console = Console(stderr=True, quiet=not visible)
        self.progress = Progress(
            TextColumn("{task.description}", markup=False),
            BarColumn(),
            MofNCompleteColumn(),
            TimeRemainingColumn(),
            console=self.console,
            transient=True,
            refresh_per_second=4,
            disable=not (visible and (self.console.is_terminal or self.console.is_jupyter)),
        )
        self.tasks = [self.progress.add_task(name[:40], total=episodes) for name in names]
        self.has_failed: set[int] = set()

    def __enter__(self) -> "Bars":
        self.progress.start()
        return self

    def __exit__(self, *_: object) -> None:
        if not self.progress.disable:
            self.progress.stop()

    def start_from(self, done: list[int]) -> None:
        for task, count in zip(self.tasks, done, strict=True):
            self.progress.reset(task, completed=count)

    def advance(self, played: Played) -> None:
        self.progress.advance(self.tasks[played.entrant], len(played.episodes))
        if played.causes and played.entrant not in self.has_failed:
            self.has_failed.add(played.entrant)
            episode, cause = min(played.causes.items())
            self.note(f"{self.names[played.entrant]} failed in episode {episode}: {cause}")

    def note(self, text: str) -> None:
        self.console.print(text, markup=False, highlight=False, emoji=False, soft_wrap=True)
