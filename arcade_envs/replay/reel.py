"""A replay as pictures that can be looked up in any order."""

from abc import ABC, abstractmethod

import numpy as np
import pygame

from arcade_envs.replay.record import Replay, Snapshot

_STEPS_PER_KEYFRAME = 128
_LONGEST_WAIT = 5.0  # seconds


class Reel(ABC):
    """Picture `n` shows the game after `n` moves, and appears `times[n]` seconds after the first."""

    has_odds = False

    def __init__(self, seconds: list[float] | None, moves: int, fps: float) -> None:
        """The player's own pace, without long breaks. A game that was too fast to follow gets `fps`."""
        waits, recorded = np.full(moves, 1 / fps), np.diff(seconds or [])
        self.at_own_pace = bool(recorded.size and 4 * fps * np.median(recorded) >= 1)
        if self.at_own_pace:
            waits[1:] = recorded.clip(0, _LONGEST_WAIT)
        self.times, self.fps = np.concatenate([[0], waits.cumsum()]), fps

    @abstractmethod
    def draw(self, index: int, odds: bool) -> tuple[pygame.Surface, str]:
        """A picture, and some words on it."""

    def odds_are_ready(self, wait: bool = False) -> bool:
        """Whether `draw` would show them at once. They are counted on a thread, from the first call on."""
        return False

    def guesses(self) -> list[int]:
        """The pictures that come before a guess."""
        return []

    def index_at(self, seconds: float) -> int:
        return max(0, int(np.searchsorted(self.times, seconds + 1e-9, side="right")) - 1)


class GameReel(Reel):
    """Any game, through its own viewer. To go back, it plays on from an earlier snapshot."""

    def __init__(self, replay: Replay) -> None:
        self._replay, self._env, self._index = replay, replay.make_light_env(), 0
        self._keyframes: list[Snapshot] = [replay.start]
        self._viewer = self._env.game.spec.viewer.load().Viewer(self._env.game)
        super().__init__(replay.times, len(replay.actions), self._env.metadata["render_fps"])

    def draw(self, index: int, odds: bool) -> tuple[pygame.Surface, str]:
        keyframe = min(index // _STEPS_PER_KEYFRAME, len(self._keyframes) - 1)
        if not keyframe * _STEPS_PER_KEYFRAME <= self._index <= index:
            self._env.set_state(self._keyframes[keyframe])
            self._index = keyframe * _STEPS_PER_KEYFRAME
            self._viewer = type(self._viewer)(self._env.game)  # which must forget the future
        while self._index < index:
            self._replay.step(self._env, self._index)
            self._index += 1
            if self._index == len(self._keyframes) * _STEPS_PER_KEYFRAME:
                self._keyframes.append(self._env.get_state())
        return self._viewer.draw(), ""
