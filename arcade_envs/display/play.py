"""What our games' controllers share: buttons and their keys, the pause, the clock and the way to the menu."""

from abc import abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar

import pygame

from arcade_envs.display.controller import Controller
from arcade_envs.display.stopwatch import Stopwatch
from arcade_envs.display.widgets import Buttons
from arcade_envs.display.window import Window


class Play(Controller):
    """Draws for itself, once per frame, so a frame may hold any number of steps."""

    render_mode = None
    shortcuts: ClassVar[Mapping[int, str]] = {
        pygame.K_r: "New",
        pygame.K_F2: "New",
        pygame.K_t: "Retry",
        pygame.K_p: "Pause",
        pygame.K_m: "Menu",
        pygame.K_v: "Review",
    }
    """The button for which each key stands."""

    def __init__(self, env_id: str, settings: dict[str, Any]) -> None:
        super().__init__(env_id, settings)
        self.env_id, self.buttons, self.clock = env_id, Buttons(), Stopwatch()
        self.paused = self.over = self.wants_menu = False
        self.stale = True
        """Something has happened that the window does not show yet."""
        self.review: Callable[[Window], None] | None = None
        """Shows the game that has just ended in this window, until the person leaves it."""

    def open(self, title: str, size: tuple[int, int]) -> None:
        self.title, self.size = title, size
        self.display.window = Window(title, size)

    @property
    def window(self) -> Window:
        return self.display.window

    @abstractmethod
    def begin(self, seed: int | None = None) -> None:
        """Start a new game."""

    @abstractmethod
    def retry(self) -> None:
        """Start again on the same board."""

    @abstractmethod
    def under_way(self) -> bool:
        """Whether the clock should run, were there no pause."""

    def handle(self, event: pygame.event.Event) -> None:
        self.stale = True
        if event.type == pygame.WINDOWMINIMIZED:
            self.pause(True)
        fired = self.shortcuts.get(event.key) if event.type == pygame.KEYDOWN else self.buttons.follow(event)
        if fired is not None:
            self.push(fired)

    def push(self, button: str) -> None:
        if button == "New":
            self.begin()
        elif button == "Retry":
            self.retry()
        elif button in ("Pause", "Resume"):
            self.pause(not self.paused)
        elif button == "Menu":
            self.pause(self.under_way())
            self.wants_menu = True
        elif button == "Review" and self.over and self.review:
            size = self.window.size
            self.review(self.window)
            self.window.reshape(self.title, size)
        elif button == "Quit":
            self.running = False

    def pause(self, paused: bool) -> None:
        self.paused = paused and not self.over
        self.clock.run(self.under_way() and not self.paused)
