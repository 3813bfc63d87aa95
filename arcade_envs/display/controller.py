"""The loop in which a person drives an environment."""

from abc import ABC, abstractmethod
from typing import Any, ClassVar

import gymnasium as gym
import pygame

from arcade_envs.display.window import asks_to_quit


class Controller(ABC):
    """Turns a person's keys and clicks into the steps of a registered environment."""

    render_mode: ClassVar[str | None] = "human"

    def __init__(self, env_id: str, settings: dict[str, Any]) -> None:
        # One game needs no compiled back end, and this one starts at once.
        self.env = gym.make(env_id, **{"backend": "numpy", **settings, "render_mode": self.render_mode})
        unwrapped: Any = self.env.unwrapped
        self.game, self.display = unwrapped.game, unwrapped.display
        self.running = True

    @abstractmethod
    def handle(self, event: pygame.event.Event) -> None:
        """Take one key, click or other event."""

    @abstractmethod
    def advance(self) -> None:
        """Let one frame's time pass, by stepping, rendering or waiting."""

    def close(self) -> None:
        self.env.close()

    def tick(self) -> None:
        for event in self.display.window.events() if self.display.window else pygame.event.get():
            if asks_to_quit(event):
                self.running = False
            else:
                self.handle(event)
        if self.running:
            self.advance()
        if self.display.window.closed:
            self.running = False

    def run(self) -> None:
        try:
            while self.running:
                self.tick()
        finally:
            self.close()
