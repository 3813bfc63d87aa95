"""Watching a replay: in a window, where it can be paused, stepped and sought, or as a video."""

import functools
import math
import time
from abc import abstractmethod
from collections.abc import Mapping
from typing import ClassVar

import numpy as np
import pygame

from arcade_envs._util.words import printable
from arcade_envs.display import widgets
from arcade_envs.display.drawing import Colour, Pen, Size, new_surface, to_array
from arcade_envs.display.screen import Screen
from arcade_envs.display.video import VideoFile
from arcade_envs.display.window import at_least, draw_viewer, fitted
from arcade_envs.registry import game_spec
from arcade_envs.replay.record import Replay, Snapshot

CONTROLS_HEIGHT, SPEEDS = 84, (0.1, 1000)

_SMALLEST_FRAME, _MARGIN, _WIDEST_BUTTON = (480, 280 + CONTROLS_HEIGHT), 12, 110
_VIDEO_FPS = (30, 50)
_ENDING_SECONDS, _LONGEST_WAIT = 1.5, 5.0
_STEPS_PER_KEYFRAME = 128


def reel_of(replay: Replay) -> "Reel":
    own = game_spec(replay.env_id).reel
    return (own.load() if own else GameReel)(replay)


class Reel(Screen):
    """Picture `n` shows the game after `n` moves, and appears `times[n]` seconds after the first."""

    has_odds: ClassVar[bool] = False
    """Whether `odds` adds anything to the pictures."""
    repeats_keys = True
    shortcuts: ClassVar[Mapping[int, str]] = {
        **Screen.shortcuts,
        **dict.fromkeys([pygame.K_SPACE, pygame.K_p], "Play"),
        pygame.K_LEFT: "Back",
        pygame.K_RIGHT: "Next",
        pygame.K_PAGEUP: "Rewind",
        pygame.K_PAGEDOWN: "Skip",
        pygame.K_HOME: "Start",
        pygame.K_END: "End",
        pygame.K_UP: "Faster",
        pygame.K_DOWN: "Slower",
    }

    def __init__(self, replay: Replay, seconds: list[float] | None, moves: int, fps: float) -> None:
        """The player's own pace, without long breaks. A game that was too fast to follow gets `fps`."""
        super().__init__()
        self.replay, self.last, self.fps = replay, moves, fps
        self.title = f"Replay of {replay.env_id}" + f": {printable(replay.player[:80])}" * bool(replay.player)
        waits, recorded = np.full(moves, 1 / fps), np.diff(seconds or [])
        self.at_own_pace = bool(recorded.size and 4 * fps * np.median(recorded) >= 1)
        if self.at_own_pace:
            waits[1:] = recorded.clip(0, _LONGEST_WAIT)
        self.times = np.concatenate([[0], waits.cumsum()])
        self.index, self.playing, self.speed, self.odds = 0, True, 1.0, False
        self._seconds, self._ticked = 0.0, math.inf
        self._bar, self._dragging = pygame.Rect(0, 0, 1, 1), False

    @functools.cached_property
    def size(self) -> Size:  # type: ignore[override]  # late, since a video needs no screen
        return self.opening_size()

    @abstractmethod
    def picture(self, room: Size | None = None) -> pygame.Surface:
        """The one at `index`, in its own size or drawn to fit a room."""

    def opening_size(self) -> Size:
        width, height = self.picture().get_size()
        return max(width, _SMALLEST_FRAME[0]), max(height + CONTROLS_HEIGHT, _SMALLEST_FRAME[1])

    def look_back(self) -> None:
        """Get ready for the person who played this game."""

    def is_ready(self, wait: bool = False) -> bool:
        """Whether `picture` has all that it is to show. The replay stands still until then."""
        return True

    def marks(self) -> dict[int, Colour]:
        """The pictures to point out on the bar."""
        return {}

    def own_buttons(self) -> dict[str, bool]:
        """Each with whether it is lit."""
        return {}

    def write(self, video: VideoFile) -> None:
        fps = float(np.clip(self.fps * self.speed, *_VIDEO_FPS))
        self.is_ready(wait=True)

        @functools.lru_cache(maxsize=1)
        def pixels(index: int) -> np.ndarray:
            self.go_to(index)
            return to_array(self.picture())

        frames = range(math.ceil((self.times[-1] / self.speed + _ENDING_SECONDS) * fps))
        video.write((pixels(self._index_at(frame * self.speed / fps)) for frame in frames), fps)

    def go_to(self, index: int) -> None:
        self.index, self.playing = min(max(index, 0), self.last), False
        self._seconds = float(self.times[self.index])

    def handle(self, event: pygame.event.Event) -> None:
        super().handle(event)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._dragging = self._bar.inflate(2 * _MARGIN, 16).collidepoint(event.pos)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragging = False
        if self._dragging and hasattr(event, "pos"):
            self.go_to(round((event.pos[0] - self._bar.left) / self._bar.width * self.last))

    def push(self, button: str) -> None:
        leap = max(1, self.last // 10)
        moves = {"Back": -1, "Next": 1, "Rewind": -leap, "Skip": leap, "Start": -self.last, "End": self.last}
        if button in moves:
            self.go_to(self.index + moves[button])
        elif button == "Play":
            playing = not self.playing
            self.go_to(0 if self.index == self.last else self.index)
            self.playing = playing
        elif button in ("Faster", "Slower"):
            self.speed = float(np.clip(self.speed * (2 if button == "Faster" else 0.5), *SPEEDS))
        else:
            super().push(button)

    def advance(self) -> None:
        before, self._ticked, ready = self._ticked, time.monotonic(), self.is_ready()
        if self.playing and ready:
            self._seconds += max(0, self._ticked - before) * self.speed
            self.index = max(self.index, self._index_at(self._seconds))
            self.playing = self.index < self.last
        self.present(self._draw, (self.index, self.playing, ready))

    def _index_at(self, seconds: float) -> int:
        return max(0, int(np.searchsorted(self.times, seconds + 1e-9, side="right")) - 1)

    def _draw(self) -> Pen:
        width, height = at_least(self.window.size, _SMALLEST_FRAME)
        pen, top = Pen(new_surface((width, height), widgets.BACKGROUND)), height - CONTROLS_HEIGHT
        pen.place(fitted(self.picture((width, top)), (width, top)), center=(width // 2, top // 2))
        self._draw_bar(pen, pygame.Rect(_MARGIN, top + 8, width - 2 * _MARGIN, 6))
        buttons = {"Back": False, "Play": False, "Next": False, **self.own_buttons(), "Close": False}
        row = pygame.Rect(0, top + 42, min(width - 2 * _MARGIN, _WIDEST_BUTTON * len(buttons)), 32)
        row.centerx = width // 2
        for name, rect in widgets.spread(list(buttons), row, gap=4).items():
            self.buttons.draw(pen, name, rect, buttons[name], "Pause" * (name == "Play" and self.playing))
        return pen

    def _draw_bar(self, pen: Pen, bar: pygame.Rect) -> None:
        def x_of(index: int) -> int:
            return bar.left + round(bar.width * index / max(1, self.last))

        self._bar = bar
        pen.box(widgets.PANEL, *bar)
        pen.box(widgets.BLUE, *bar.topleft, x_of(self.index) - bar.left, bar.height)
        widgets.plate(pen, pygame.Rect(x_of(self.index) - 7, bar.centery - 7, 14, 14), widgets.INK)
        for index, colour in self.marks().items():
            pen.box(colour, x_of(index) - 1, bar.top - 2, 3, bar.height + 4)
        below, speed = bar.bottom + 15, f"Speed {self.speed:g}x (Up, Down)"
        widgets.write(
            pen, f"{self.index:,} of {self.last:,}", 19, widgets.FAINT_INK, midleft=(bar.left, below)
        )
        widgets.write(pen, speed, 19, widgets.FAINT_INK, midright=(bar.right, below))


class GameReel(Reel):
    """Any game, through its own viewer. To go back, it plays on from an earlier snapshot."""

    def __init__(self, replay: Replay) -> None:
        self._env, self._played = replay.make_light_env(), 0
        self._keyframes: list[Snapshot] = [replay.start]
        self._viewer = self._env.game.spec.viewer.load().Viewer(self._env.game)
        super().__init__(replay, replay.times, len(replay.actions), self._env.metadata["render_fps"])

    def picture(self, room: Size | None = None) -> pygame.Surface:
        keyframe = min(self.index // _STEPS_PER_KEYFRAME, len(self._keyframes) - 1)
        if not keyframe * _STEPS_PER_KEYFRAME <= self._played <= self.index:
            self._env.set_state(self._keyframes[keyframe])
            self._played = keyframe * _STEPS_PER_KEYFRAME
            self._viewer = type(self._viewer)(self._env.game)  # which must forget the future
        while self._played < self.index:
            self.replay.step(self._env, self._played)
            self._played += 1
            if self._played == len(self._keyframes) * _STEPS_PER_KEYFRAME:
                self._keyframes.append(self._env.get_state())
        return draw_viewer(self._viewer, room)
