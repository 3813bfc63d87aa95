"""Breakout's entry points for Gymnasium."""

from typing import ClassVar

import numpy as np
from gymnasium.vector import VectorEnv

from arcade_envs.breakout.constants import ACTION_MEANINGS, FIRE, FRAMES_A_SECOND, HEIGHT, WIDTH
from arcade_envs.breakout.game import Breakout, Walls
from arcade_envs.env import GameEnv
from arcade_envs.vector import GameVectorEnv

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


class BreakoutEnv(GameEnv):
    game_class: ClassVar[type[Breakout]] = Breakout
    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    game: Breakout

    @property
    def ale(self) -> "ALE":
        """With `_frameskip`, what Atari wrappers ask of an environment."""
        return ALE(self.game)

    @property
    def _frameskip(self) -> int:
        return self.game.options.frameskip

    @classmethod
    def render_fps(cls, game: Breakout) -> int:
        return max(1, round(FRAMES_A_SECOND / game.options.frameskip))  # gymnasium.utils.play wants an int

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """The keys for `gymnasium.utils.play`, which looks up everything that is held down."""
        from arcade_envs.breakout.ui.play import DIRECTIONS, SERVE

        actions: dict[tuple[int, ...], int] = {(SERVE,): FIRE}
        for key, direction in DIRECTIONS.items():
            actions[(key,)] = actions[(SERVE, key)] = direction
        return actions

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)


class BreakoutVectorEnv(GameVectorEnv, VectorEnv):
    env_class: ClassVar[type[BreakoutEnv]] = BreakoutEnv

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)


class WallsEnv(BreakoutEnv):
    game_class = Walls


class WallsVectorEnv(BreakoutVectorEnv, VectorEnv):
    env_class = WallsEnv


class ALE:
    """The few methods of the Arcade Learning Environment that Atari wrappers call.

    The screen is the `obs_type="rgb"` observation. As in ALE, it goes into `out` if that is given.
    """

    def __init__(self, game: Breakout) -> None:
        self._game = game

    def lives(self) -> int:
        return int(self._game.slots["lives"][0])

    def getScreenDims(self) -> tuple[int, int]:
        return HEIGHT, WIDTH

    def getScreenRGB(self, out: np.ndarray | None = None) -> np.ndarray:
        frames = np.empty((1, HEIGHT, WIDTH, 3), np.uint8)
        self._game.spec.viewer.load().draw_observations(self._game, frames)
        return _into(out, frames[0])

    def getScreenGrayscale(self, out: np.ndarray | None = None) -> np.ndarray:
        grey = self.getScreenRGB().reshape(-1, 3) @ _LUMA + 0.5
        return _into(out, grey.astype(np.uint8).reshape(HEIGHT, WIDTH))


def _into(out: np.ndarray | None, screen: np.ndarray) -> np.ndarray:
    if out is None:
        return screen
    if out.shape != screen.shape:
        raise ValueError(
            f"the screen has shape {screen.shape}, not {out.shape}. Atari wrappers need obs_type='rgb'"
        )
    out[...] = screen
    return out
