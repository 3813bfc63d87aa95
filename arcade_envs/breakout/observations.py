"""The vector observations: how NumPy and JAX write them, and what players read from `state`."""

from typing import Any, NamedTuple

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state


def vector_parts(xp: Any, settings: Any, game: Any, size: int) -> list[Any]:
    """The vector observation of this size, in pieces to be joined along the last axis.

    `xp` and `game` are as in `physics.py`.
    """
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
