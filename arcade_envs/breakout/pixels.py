"""The layout of the 84 x 84 grey observation, which both back ends draw.

It is a diagram of the field rather than a shrunken frame, in which the ball would blur away. The ball
is the only white thing and is drawn last, and each number of hit points has a grey of its own.
"""

from typing import Any

import numpy as np

from arcade_envs.breakout import constants as c

SIZE = 84
X_SCALE, Y_SCALE = SIZE / c.WIDTH, SIZE / c.HEIGHT

BALL_SHADE, PADDLE_SHADE, CEILING_SHADE = 255, 200, 40
BRICK_SHADES = np.array([0, *(48 + 10 * points for points in range(1, c.MOST_HIT_POINTS + 1))], np.uint8)
"""By hit points left."""

BALL_SIZE = 3
PADDLE_HEIGHT = 2
PADDLE_TOP = round(c.PADDLE_TOP * Y_SCALE)
CEILING_ROW = round(c.BAR_HEIGHT * Y_SCALE) - 1

GAUGE_ROW, GAUGE_SCALE = 5, SIZE / c.BALL_SPEEDS[1]
"""A line whose length shows the `ball_speed`, unless that is 1."""

LIFE_TOP, LIFE_BOTTOM = 2, 4
LIFE_AT = np.where(np.arange(SIZE) % 4 >= 2, np.arange(SIZE) // 4, np.iinfo(np.int32).max)
"""Each column of the top bar is lit while there are more lives than this."""


def _spans(first: int, pitch: int, length: int, count: int, scale: float) -> np.ndarray:
    starts = first + pitch * np.arange(count)
    return np.rint(np.stack([starts, starts + length], axis=1) * scale).astype(np.int64)


ROW_SPANS = _spans(c.BRICKS_TOP, c.ROW_PITCH, c.BRICK_HEIGHT, c.ROWS, Y_SCALE)
COL_SPANS = _spans(c.BRICKS_LEFT, c.COL_PITCH, c.BRICK_WIDTH, c.COLS, X_SCALE)


def start(centre: Any, scale: float, length: Any) -> Any:
    """The first pixel of a shape `length` pixels long, moved inside the picture if need be."""
    return np.minimum(np.maximum(np.floor(centre * scale - length / 2 + 0.5), 0.0), SIZE - length)
