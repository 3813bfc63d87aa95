"""What players read from `state` observations. Saved models name this module and `state.py`, so both stay."""

from typing import Any, NamedTuple

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state


class Sight(NamedTuple):
    """What `state` observations show, in the field's own units. Each field has one value per game."""

    paddle_x: np.ndarray
    ball_x: np.ndarray
    ball_y: np.ndarray
    ball_vx: np.ndarray
    ball_vy: np.ndarray

    @classmethod
    def of(cls, observations: np.ndarray) -> "Sight":
        positions = observations[:, state.PADDLE_X : state.BALL_Y + 1].T * state.POSITION_SCALE
        return cls(*positions, *observations[:, state.BALL_VX : state.BALL_VY + 1].T * state.VELOCITY_SCALE)

    def frames_to_landing(self) -> np.ndarray:
        """Until a falling ball is level with the paddle."""
        return np.ceil((c.CATCH_TOP - self.ball_y) / np.maximum(self.ball_vy, 1e-3)).clip(0)

    def landing_x(self) -> np.ndarray:
        """Where that will be, to within the frame's travel that a wall can swallow."""
        return between_walls(self.ball_x + self.ball_vx * self.frames_to_landing())


def setting_of(observations: np.ndarray) -> tuple[Any, Any, Any]:
    """Each game's wall (48,), paddle width and ball speed. Only `walls` shows them."""
    if observations.shape[-1] == state.OBSERVATION_SIZE:
        return c.FULL_BRICKS, c.PADDLE_WIDTH, 1.0
    return (
        np.rint(observations[..., state.WALL : state.PADDLE_WIDTH] * c.MOST_HIT_POINTS),
        observations[..., state.PADDLE_WIDTH] * state.POSITION_SCALE,
        observations[..., state.BALL_SPEED] * state.BALL_SPEED_SCALE,
    )


def between_walls(x: np.ndarray) -> np.ndarray:
    """Where a ball is that would be at `x` if there were no walls."""
    span = c.BALL_MAX_X - c.BALL_MIN_X
    return c.BALL_MAX_X - abs((x - c.BALL_MIN_X) % (2 * span) - span)


# These two are plain arithmetic, for arrays in NumPy and for scalars in kernels.
def is_coming(ball_y: Any, ball_vy: Any) -> Any:
    """Whether the ball is falling and clear of the bricks, so that only the paddle can turn it."""
    return (ball_vy > 0) & (ball_y - c.RADIUS >= c.BRICKS_BOTTOM)


def while_away(paddle_x: Any, served: Any, frameskip: int) -> Any:
    """The action while the ball is not coming: serve it, or wait near the middle."""
    stride = c.PADDLE_SPEED * frameskip
    move = c.RIGHT * (paddle_x < c.PADDLE_START - stride) + c.LEFT * (paddle_x > c.PADDLE_START + stride)
    return move * (served > 0) + c.FIRE * (served == 0)
