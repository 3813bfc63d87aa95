"""Watching a replay: in a window, where it can be paused, stepped and sought, or as a video."""

import functools
import math
import time
from collections.abc import Iterator

import numpy as np
import pygame

from arcade_envs._util.words import printable
from arcade_envs.display import widgets
from arcade_envs.display.drawing import new_surface, to_array
from arcade_envs.display.video import VideoFile
from arcade_envs.display.window import Window, asks_to_quit
from arcade_envs.registry import game_spec
from arcade_envs.replay.record import Replay
from arcade_envs.replay.reel import GameReel, Reel

_FPS, _VIDEO_FPS = 60, (30, 50)
_ENDING_SECONDS = 1.5
_NARROWEST, _MARGIN, _CAPTION_HEIGHT, _CONTROLS_HEIGHT = 420, 12, 32, 84
_SPEEDS = (0.1, 1000)
_KEYS = {
    pygame.K_SPACE: "Play",
    pygame.K_p: "Play",
    pygame.K_LEFT: "Back",
    pygame.K_RIGHT: "Next",
    pygame.K_PAGEUP: "Rewind",
    pygame.K_PAGEDOWN: "Skip",
    pygame.K_HOME: "Start",
    pygame.K_END: "End",
    pygame.K_UP: "Faster",
    pygame.K_DOWN: "Slower",
    pygame.K_o: "Odds",
    pygame.K_h: "Odds",
    pygame.K_g: "Guess",
}


def reel_of(replay: Replay) -> Reel:
    own = game_spec(replay.env_id).reel
    return (own.load() if own else GameReel)(replay)


def show(
    replay: Replay,
    odds: bool = False,
    speed: float = 1,
    *,
    at_end: bool = False,
    window: Window | None = None,
) -> None:
    """Until Esc or Q. A `window` that is given stays open."""
    playback = Playback(reel_of(replay), odds, speed)
    if at_end:
        playback.push("End")
    title = f"Replay of {replay.env_id}" + f": {printable(replay.player[:80])}" * bool(replay.player)
    screen, repeat = window or Window(title), None
    screen.reshape(title, playback.draw().get_size())
    try:
        screen.show(playback.draw(), _FPS)
        repeat, before = pygame.key.get_repeat(), time.monotonic()
        pygame.key.set_repeat(300, 40)
        while not screen.closed and not any(map(asks_to_quit, events := screen.events())):
            for event in events:
                playback.handle(event)
            playback.advance((now := time.monotonic()) - before)
            screen.show(playback.draw(), _FPS)
            before = now
    finally:
        if repeat is not None and pygame.display.get_init():
            pygame.key.set_repeat(*filter(None, repeat))
        if window is None:
            screen.close()


def write_video(replay: Replay, video: VideoFile, odds: bool = False, speed: float = 1) -> None:
    reel = reel_of(replay)
    fps, odds = float(np.clip(reel.fps * speed, *_VIDEO_FPS)), odds and reel.odds_are_ready(wait=True)

    @functools.lru_cache(maxsize=1)
    def pixels(index: int) -> np.ndarray:
        picture, words = reel.draw(index, odds)
        return to_array(_captioned(picture, words, 0) if odds else picture)

    def frames() -> Iterator[np.ndarray]:
        for frame in range(math.ceil((reel.times[-1] / speed + _ENDING_SECONDS) * fps)):
            yield pixels(reel.index_at(frame * speed / fps))

    video.write(frames(), fps)


class Playback:
    """Where in a reel a person is, and the controls that move them."""

    def __init__(self, reel: Reel, odds: bool = False, speed: float = 1) -> None:
        self.reel, self.odds, self.speed = reel, odds and reel.has_odds, speed
        self.index, self.playing = 0, True
        self._seconds, self._last = 0.0, len(reel.times) - 1
        self._buttons, self._bar, self._dragging = widgets.Buttons(), pygame.Rect(0, 0, 1, 1), False
        self._picture = functools.lru_cache(maxsize=1)(reel.draw)

    def handle(self, event: pygame.event.Event) -> None:
        self.push(_KEYS.get(event.key) if event.type == pygame.KEYDOWN else self._buttons.follow(event))
        if (
            event.type in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP)
            and event.button == pygame.BUTTON_LEFT
        ):
            on_bar = self._bar.inflate(2 * _MARGIN, 20).collidepoint(event.pos)
            self._dragging = on_bar and event.type == pygame.MOUSEBUTTONDOWN
        if self._dragging and hasattr(event, "pos"):
            self._go_to(round((event.pos[0] - self._bar.left) / self._bar.width * self._last))

    def push(self, command: str | None) -> None:
        leap = max(1, self._last // 10)
        moves = {
            "Back": -1,
            "Next": 1,
            "Rewind": -leap,
            "Skip": leap,
            "Start": -self._last,
            "End": self._last,
        }
        if command in moves:
            self._go_to(self.index + moves[command])
        elif command == "Play":
            playing = not self.playing
            self._go_to(0 if self.index == self._last else self.index)
            self.playing = playing
        elif command in ("Faster", "Slower"):
            self.speed = float(np.clip(self.speed * (2 if command == "Faster" else 0.5), *_SPEEDS))
        elif command == "Odds":
            self.odds = self.reel.has_odds and not self.odds
        elif command == "Guess" and self.reel.has_odds:
            self.odds = True
            if guesses := self.reel.odds_are_ready() and self.reel.guesses():
                self._go_to(next((index for index in guesses if index > self.index), guesses[0]))

    def advance(self, seconds: float) -> None:
        if self.playing and (not self.odds or self.reel.odds_are_ready()):
            self._seconds += seconds * self.speed
            self.index = max(self.index, self.reel.index_at(self._seconds))
            self.playing = self.index < self._last

    def draw(self) -> pygame.Surface:
        ready = self.odds and self.reel.odds_are_ready()
        picture, words = self._picture(self.index, ready)
        if self.reel.has_odds:
            waiting = "Counting the odds (slow the first time)" * (self.odds and not ready)
            frame = _captioned(picture, words or waiting, _CONTROLS_HEIGHT)
        else:
            frame = _framed(picture, _CONTROLS_HEIGHT + _MARGIN)
        top, width = frame.get_height() - _CONTROLS_HEIGHT, frame.get_width() - 2 * _MARGIN
        self._draw_bar(frame, pygame.Rect(_MARGIN, top + 4, width, 6))
        names = ["Back", "Play", "Next", *["Odds", "Guess"] * self.reel.has_odds]
        self._buttons.rects = widgets.spread(names, pygame.Rect(_MARGIN, top + 42, width, 30))
        labels = {"Play": "Pause" if self.playing else "Play", "Guess": "To guess"}
        for name in names:
            self._buttons.draw(frame, name, name == "Odds" and self.odds, labels.get(name))
        return frame

    def _draw_bar(self, frame: pygame.Surface, bar: pygame.Rect) -> None:
        def x_of(index: int) -> int:
            return bar.left + round(bar.width * index / max(1, self._last))

        self._bar = bar
        frame.fill(widgets.PANEL, bar)
        frame.fill(widgets.BLUE, (bar.topleft, (x_of(self.index) - bar.left, bar.height)))
        for index in self.reel.guesses() if self.odds and self.reel.odds_are_ready() else []:
            frame.fill(widgets.GOLD, (x_of(index) - 1, bar.top - 2, 2, bar.height + 4))
        pygame.draw.circle(frame, widgets.INK, (x_of(self.index), bar.centery), 6)
        place, below = f"{self.index:,} of {self._last:,}", bar.bottom + 17
        widgets.write(frame, place, 19, widgets.FAINT_INK, midleft=(bar.left, below))
        speed = f"Speed {self.speed:g}x (Up, Down)"
        widgets.write(frame, speed, 19, widgets.FAINT_INK, midright=(bar.right, below))

    def _go_to(self, index: int) -> None:
        self.index, self.playing = min(max(index, 0), self._last), False
        self._seconds = float(self.reel.times[self.index])


def _framed(picture: pygame.Surface, room_below: int) -> pygame.Surface:
    width = max(_NARROWEST, picture.get_width())
    frame = new_surface((width, picture.get_height() + room_below), widgets.BACKGROUND)
    edge = picture.subsurface((0, 0, 1, picture.get_height()))
    frame.blit(pygame.transform.scale(edge, (width, picture.get_height())), (0, 0))
    frame.blit(picture, picture.get_rect(midtop=(width // 2, 0)))
    return frame


def _captioned(picture: pygame.Surface, words: str, room_below: int) -> pygame.Surface:
    frame = _framed(picture, _CAPTION_HEIGHT + room_below)
    if words:
        widgets.write(frame, words, 21, midtop=(frame.get_width() // 2, picture.get_height() + 2))
    return frame
