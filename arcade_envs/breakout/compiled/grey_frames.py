"""The pixel observation, compiled. `pixels.py` describes the picture."""

import numpy as np

from arcade_envs._util.jit import inline, kernel
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels

_first_pixel = inline(pixels.start)


@kernel
def draw(slots: np.ndarray, images: np.ndarray) -> None:
    for slot in range(len(slots)):
        game, picture = slots[slot], images[slot]
        _fill(picture, 0, 0, pixels.SIZE, pixels.SIZE, 0)
        for row in range(c.ROWS):
            top, bottom = pixels.ROW_SPANS[row]
            for col in range(c.COLS):
                left, right = pixels.COL_SPANS[col]
                shade = pixels.BRICK_SHADES[game.bricks[row * c.COLS + col]]
                _fill(picture, top, left, bottom - top, right - left, shade)
        _fill(picture, pixels.CEILING_ROW, 0, 1, pixels.SIZE, pixels.CEILING_SHADE)
        for x in range(pixels.SIZE):
            if pixels.LIFE_AT[x] < game.lives:
                _fill(
                    picture, pixels.LIFE_TOP, x, pixels.LIFE_BOTTOM - pixels.LIFE_TOP, 1, pixels.PADDLE_SHADE
                )
        if game.ball_speed != 1:
            length = int(np.rint(game.ball_speed * pixels.GAUGE_SCALE))
            _fill(picture, pixels.GAUGE_ROW, 0, 1, length, pixels.PADDLE_SHADE)
        width = int(np.rint(game.paddle_width * pixels.X_SCALE))
        left = int(_first_pixel(game.paddle_x, pixels.X_SCALE, width))
        _fill(picture, pixels.PADDLE_TOP, left, pixels.PADDLE_HEIGHT, width, pixels.PADDLE_SHADE)
        top = int(_first_pixel(game.ball_y, pixels.Y_SCALE, pixels.BALL_SIZE))
        left = int(_first_pixel(game.ball_x, pixels.X_SCALE, pixels.BALL_SIZE))
        _fill(picture, top, left, pixels.BALL_SIZE, pixels.BALL_SIZE, pixels.BALL_SHADE)


@inline
def _fill(picture: np.ndarray, top: int, left: int, height: int, width: int, shade: int) -> None:
    for y in range(top, top + height):
        picture[y, left : left + width] = shade
