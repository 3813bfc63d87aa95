"""Breakout at the keyboard."""

from typing import Any

import pygame

from arcade_envs.breakout.constants import FIRE, NOOP
from arcade_envs.breakout.ui import keys
from arcade_envs.breakout.ui.viewer import Viewer
from arcade_envs.display.best_results import Record
from arcade_envs.display.controller import Controller

FLAGS: dict[str, dict[str, Any]] = {}

_FOR_A_PERSON = {"frameskip": 1, "serve_timeout": None, "max_frames": None}


def start(env_id: str, settings: dict[str, Any], seed: int | None) -> "BreakoutController":
    return BreakoutController(env_id, {**_FOR_A_PERSON, **settings}, seed)


class BreakoutController(Controller):
    def __init__(self, env_id: str, settings: dict[str, Any], seed: int | None) -> None:
        super().__init__(env_id, settings)
        options = self.game.options
        self._record = Record(f"breakout lives={options.lives} level={options.level}", max)
        self.viewer = Viewer(self.game, for_player=True)
        self.viewer.best = int(self._record.best or 0)
        self.display.viewers = [self.viewer]
        self._held: list[int] = []  # the direction keys that are down, the latest last
        self._tapped = NOOP  # a key counts for one frame even if it is up again by then
        self._begin(seed)

    def handle(self, event: pygame.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame.KEYUP:
            self._held = [key for key in self._held if key != event.key]
        elif event.type == pygame.WINDOWFOCUSLOST and self.game.slots["served"][0]:
            self.viewer.paused = True

    def advance(self) -> None:
        action = self._tapped or (keys.DIRECTIONS[self._held[-1]] if self._held else NOOP)
        self._tapped = NOOP
        if self.viewer.paused or self.viewer.over:
            self.env.render()
            return
        _, _, terminated, truncated, _ = self.env.step(action)
        if terminated or truncated:
            self.viewer.over = True
            self._save_score()

    def close(self) -> None:
        self._save_score()
        super().close()

    def _press(self, key: int) -> None:
        if key in keys.DIRECTIONS:
            self._held.append(key)
            if self._tapped != FIRE:
                self._tapped = keys.DIRECTIONS[key]
        elif key == keys.SERVE and not self.game.slots["served"][0]:
            self._tapped = FIRE
        elif key == keys.PAUSE:
            self.viewer.paused = not self.viewer.paused
        elif key == keys.RESTART:
            self._save_score()
            self._begin(None)

    def _begin(self, seed: int | None) -> None:
        self._tapped = NOOP
        self.viewer.paused = self.viewer.over = False
        self.env.reset(seed=seed)

    def _save_score(self) -> None:
        if score := int(self.game.slots["score"][0]):
            self._record.offer(score)
