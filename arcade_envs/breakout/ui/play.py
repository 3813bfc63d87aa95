"""Breakout with the keyboard or the mouse."""

from dataclasses import asdict
from typing import Any

import pygame

from arcade_envs.breakout import constants as c
from arcade_envs.breakout.ui import keys, menu
from arcade_envs.breakout.ui.viewer import Viewer
from arcade_envs.display.play import Play

FLAGS: dict[str, dict[str, Any]] = {}
MENU = menu.MENU

_FOR_A_PERSON = {"frameskip": 1, "serve_timeout": None, "max_frames": None}
_BUTTON_ROW = pygame.Rect(40, 446, c.WIDTH - 80, 36)


def start(env_id: str, settings: dict[str, Any], seed: int | None) -> "BreakoutController":
    return BreakoutController(env_id, {**_FOR_A_PERSON, **settings}, seed)


class BreakoutController(Play):
    def __init__(self, env_id: str, settings: dict[str, Any], seed: int | None) -> None:
        super().__init__(env_id, settings)
        rules = asdict(self.game.options)
        self.open(menu.title(rules), (c.WIDTH, c.HEIGHT))
        self.follows_mouse = True
        self._record, self._wall_varies = menu.record(rules), rules.get("wall") == "random"
        self.viewer = Viewer(self.game, for_player=True)
        self.viewer.best = int(self._record.best or 0)
        self._held: list[int] = []  # the direction keys that are down, the latest last
        self._target: int | None = None  # where the mouse is, unless the keys were used since
        self.begin(seed)

    def begin(self, seed: int | None = None, **options: Any) -> None:
        self._save_score()
        self._tapped = c.NOOP  # a key counts for one frame even if it is up again by then
        self.paused = self.over = False
        self.env.reset(seed=seed, options=options)
        self.clock.clear()

    def retry(self) -> None:
        self.begin(**({"task": self.game.slots["task"][0]} if self._wall_varies else {}))

    def under_way(self) -> bool:
        return not self.over

    def handle(self, event: pygame.event.Event) -> None:
        if event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame.KEYUP:
            self._held = [key for key in self._held if key != event.key]
        elif event.type == pygame.MOUSEMOTION and self.follows_mouse:
            self._target = event.pos[0]
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._press(keys.SERVE)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_RIGHT:
            self.push("Pause")
        elif event.type == pygame.WINDOWFOCUSLOST and self._in_rally():
            self.pause(True)
        super().handle(event)

    def push(self, button: str) -> None:
        if button in ("Menu", "Review"):
            self._held, self._target = [], None  # another loop would get their release
        super().push(button)

    def advance(self) -> None:
        action = self._tapped or (keys.DIRECTIONS[self._held[-1]] if self._held else self._towards_mouse())
        self._tapped = c.NOOP
        if not (self.paused or self.over):
            _, _, terminated, truncated, _ = self.env.step(action)
            self.stale, self.over = True, terminated or truncated
            self.clock.run(not self.over)
            if self.over:
                self._save_score()
        # A quick hand would otherwise leave the narrow window, and the paddle would stop short of the wall.
        self.window.confine_mouse(self._target is not None and self._in_rally())
        if self.stale:
            self.window.show(self._draw(), self.env.metadata["render_fps"])
        else:
            self.window.wait(self.env.metadata["render_fps"])
        self.stale = False

    def close(self) -> None:
        self._save_score()
        super().close()

    def _in_rally(self) -> bool:
        return bool(self.game.slots["served"][0]) and not (self.paused or self.over)

    def _press(self, key: int) -> None:
        if key in keys.DIRECTIONS:
            self._held.append(key)
            self._target = None
            if self._tapped != c.FIRE:
                self._tapped = keys.DIRECTIONS[key]
        elif key == keys.SERVE and not self.game.slots["served"][0]:
            self._tapped = c.FIRE

    def _towards_mouse(self) -> int:
        gap = 0 if self._target is None else self._target - self.game.slots["paddle_x"][0]
        if abs(gap) <= c.PADDLE_SPEED * self.game.options.frameskip / 2:  # a step would end no nearer
            return c.NOOP
        return c.RIGHT if gap > 0 else c.LEFT

    def _draw(self) -> pygame.Surface:
        self.viewer.paused, self.viewer.over = self.paused, self.over
        frame, self.buttons.rects = self.viewer.draw(), {}
        if self.paused or self.over:
            fresh = ["New", *["Retry"] * self._wall_varies]
            names = ["Resume", *fresh] if self.paused else [*fresh, *["Review"] * bool(self.review)]
            self.buttons.draw_row(frame, [*names, "Menu", "Quit"], _BUTTON_ROW, lit=names[:1])
        return frame

    def _save_score(self) -> None:
        if score := int(self.game.slots["score"][0]):
            self._record.offer(score)
