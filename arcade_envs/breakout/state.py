"""The arrays that both back ends work on, and the layout of the state observation."""

from typing import Any, NamedTuple

import numpy as np

from arcade_envs.breakout.constants import COLS, FULL_BRICKS, MOST_HIT_POINTS, ROWS
from arcade_envs.game import COMMON_FIELDS, tasks

SLOT = np.dtype(
    [
        *COMMON_FIELDS,
        ("frames", np.int64),
        ("waited", np.int64),  # frames for which this ball has sat on the paddle
        ("score", np.int64),
        ("paddle_x", np.float64),
        ("ball_x", np.float64),
        ("ball_y", np.float64),
        ("ball_vx", np.float64),
        ("ball_vy", np.float64),
        ("speed", np.float64),  # the level's, times `ball_speed`
        ("paddle_width", np.float64),
        ("level", np.int32),
        ("lives", np.int32),
        ("first_lives", np.int32),
        ("hits_left", np.int32),  # the sum of the bricks
        ("last_action", np.uint8),  # what a sticky frame repeats
        ("served", np.bool_),
        ("bricks", np.uint8, (ROWS * COLS,)),
        ("wall", np.uint8, (ROWS * COLS,)),  # the bricks with which each level starts
        ("ball_speed", np.float64),
        *tasks.SLOT_FIELDS,
        ("next_level", np.int32),
        ("next_lives", np.int32),
        ("next_paddle_width", np.float64),
        ("next_ball_speed", np.float64),
        ("next_wall", np.uint8, (ROWS * COLS,)),  # all zero for that of the task
    ],
    align=True,
)

SETTINGS = np.dtype(
    [
        ("frameskip", np.int64),
        ("serve_timeout", np.int64),
        ("frame_limit", np.int64),
        ("step_limit", np.int64),
        ("stickiness", np.float64),
        ("timer_scale", np.float64),  # 1 / serve_timeout, or 0 without one
    ],
    align=True,
)


class Arrays(NamedTuple):
    settings: np.ndarray  # one SETTINGS record
    slots: np.ndarray  # one SLOT record per game
    past: Any = None  # SLOT records (slots, frame_stack), for `stacks.py`


class Info(NamedTuple):
    score: np.ndarray
    lives: np.ndarray
    level: np.ndarray
    task: Any = None


PADDLE_X, BALL_X, BALL_Y, BALL_VX, BALL_VY, SERVED, TIMER, LEVEL, SPEED, LIVES, BRICKS = range(11)
"""Positions in the state observation. The bricks fill the rest of it."""
OBSERVATION_SIZE = WALL = BRICKS + ROWS * COLS
PADDLE_WIDTH, BALL_SPEED, WALLS_OBSERVATION_SIZE = range(WALL + ROWS * COLS, WALL + ROWS * COLS + 3)
"""`walls` goes on with the starting hit points, and with these."""

# Powers of two, so that scaling loses nothing.
POSITION_SCALE = 1024.0
VELOCITY_SCALE = 16.0
BALL_SPEED_SCALE = 2.0
BRICK_SHARE = (1 / FULL_BRICKS).astype(np.float32)
"""One hit point, as a share of each classic brick's full number."""
WALL_SHARE = np.float32(1 / MOST_HIT_POINTS)


def serve_direction(fraction: Any, sqrt: Any = np.sqrt) -> tuple[Any, Any]:
    """The unit vector that points up, turned by `fraction` - 0.5 radians.

    NumPy's and Numba's sines may differ in the last bit, which would part their games within a minute.
    This Taylor series is as accurate for such small angles, and rounds alike everywhere.
    """
    angle = fraction - 0.5
    series = 1.0
    for power in range(14, 0, -2):
        series = 1.0 - series * (angle * angle) / (power * (power + 1))
    sine = angle * series
    return sine, -sqrt(1.0 - sine * sine)
