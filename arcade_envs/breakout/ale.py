"""The few methods of the Arcade Learning Environment that Atari wrappers call."""

import numpy as np

from arcade_envs.breakout.constants import HEIGHT, WIDTH
from arcade_envs.breakout.game import Breakout

_LUMA = np.array([0.299, 0.587, 0.114], np.float32)  # ITU-R BT.601


class ALE:
    """The screen is the `obs_type="rgb"` observation. As in ALE, it goes into `out` if that is given."""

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
