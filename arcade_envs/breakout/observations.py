"""The vector and pixel observations, for NumPy and for JAX. `xp` and `game` are as in `physics.py`."""

from collections.abc import Callable
from typing import Any

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels, state

_PIXELS = np.arange(pixels.SIZE)


def vector_parts(xp: Any, settings: Any, game: Any, size: int) -> list[Any]:
    """The vector observation of this size, in pieces to be joined along the last axis."""
    axes = state.Axes(*(settings[name] for name in state.Axes._fields))
    numbers = {
        state.PADDLE_X: (game["paddle_x"] - axes.paddle_x_origin) * axes.position_scale,
        state.BALL_X: (game["ball_x"] - axes.ball_x_origin * game["paddle_x"]) * axes.offset_scale,
        state.BALL_Y: (game["ball_y"] - axes.ball_y_origin) * axes.position_scale,
        state.BALL_VX: game["ball_vx"] * axes.velocity_scale,
        state.BALL_VY: game["ball_vy"] * axes.velocity_scale,
        state.SERVED: game["served"],
        state.TIMER: xp.minimum(game["waited"] * settings["timer_scale"], 1.0),
        state.LEVEL: 1.0 / game["level"],
        state.SPEED: game["speed"] / state.VELOCITY_SCALE,
        state.LIVES: xp.minimum(game["lives"] / game["first_lives"], 1.0),
    }
    brick_scale = np.float32(axes.brick_scale)
    parts = [numbers[place][..., None] for place in range(state.BRICKS)]
    parts.append(game["bricks"] * (brick_scale / xp.maximum(game["wall"], 1).astype(np.float32)))
    if size > state.WALL:
        parts.append(game["wall"] * (brick_scale * state.WALL_SHARE))
        parts.append((game["paddle_width"][..., None] - axes.paddle_width_origin) * axes.offset_scale)
        parts.append((game["ball_speed"][..., None] - axes.ball_speed_origin) * axes.ball_speed_scale)
    return parts


def _owners(spans: Any) -> np.ndarray:
    """For each pixel of a line, which of the (start, end) spans covers it. One past the last is none."""
    owners = np.full(pixels.SIZE, len(spans))
    for index, (start, end) in enumerate(spans):
        owners[start:end] = index
    return owners


_COL_AT = _owners(pixels.COL_SPANS)
_LINE_AT = _owners(
    [
        *pixels.ROW_SPANS,
        (pixels.LIFE_TOP, pixels.LIFE_BOTTOM),
        (pixels.GAUGE_ROW, pixels.GAUGE_ROW + 1),
        (pixels.PADDLE_TOP, pixels.PADDLE_TOP + pixels.PADDLE_HEIGHT),
        (pixels.CEILING_ROW, pixels.CEILING_ROW + 1),
    ]
)


def picture(xp: Any, game: Any, across: Callable[[Any], Any] = lambda x: x * pixels.X_SCALE) -> Any:
    """uint8 (..., 84, 84), as `pixels.py` describes it. Apart from the ball, it has few different lines."""
    names = "lives", "ball_speed", "paddle_x", "paddle_width", "ball_x", "ball_y"
    lives, speed, paddle_x, paddle_width, ball_x, ball_y = (game[name][..., None] for name in names)

    def covered(centre: Any, length: Any) -> Any:
        start = xp.clip(xp.floor(centre - length / 2 + 0.5), 0, pixels.SIZE - length)
        return (start <= _PIXELS) & (start + length > _PIXELS)

    shades = xp.take(pixels.BRICK_SHADES, game["bricks"]).reshape(*lives.shape[:-1], c.ROWS, c.COLS)
    bricks = xp.take(shades, _COL_AT % c.COLS, axis=-1) * (_COL_AT < c.COLS)
    gauge = xp.where(speed == 1, 0, xp.rint(speed * pixels.GAUGE_SCALE)) > _PIXELS
    paddle = covered(across(paddle_x), xp.rint(across(paddle_width)))
    bars = xp.stack([lives > pixels.LIFE_AT, gauge, paddle], axis=-2) * np.uint8(pixels.PADDLE_SHADE)
    blank = xp.zeros_like(bars[..., :1, :])
    lines = xp.concatenate([bricks, bars, blank + pixels.CEILING_SHADE, blank], axis=-2)

    rows = covered(ball_y * pixels.Y_SCALE, pixels.BALL_SIZE) * np.uint8(pixels.BALL_SHADE)
    cols = covered(across(ball_x), pixels.BALL_SIZE) * np.uint8(pixels.BALL_SHADE)
    image = xp.take(lines, _LINE_AT, axis=-2)
    image |= rows[..., :, None] & cols[..., None, :]
    return image
