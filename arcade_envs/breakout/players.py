"""Breakout's built-in players, weakest first. They see only the state observation."""

import numpy as np

from arcade_envs.agent import Policy, Setup
from arcade_envs.breakout import constants as c
from arcade_envs.breakout import state
from arcade_envs.breakout.sight import Sight, setting_of

__all__ = ["aim", "follow", "planner"]


class follow:
    """Keep the paddle under the ball."""

    obs_type = "state"

    def __init__(self, setup: Setup) -> None:
        self.stride = c.PADDLE_SPEED * setup.env_kwargs["frameskip"]

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        seen = Sight.of(observations)
        gap = self.target(seen, observations) - seen.paddle_x
        move = np.where(abs(gap) <= self.stride / 2, c.NOOP, np.where(gap > 0, c.RIGHT, c.LEFT))
        return np.where(observations[:, state.SERVED] > 0, move, c.FIRE)

    def target(self, seen: Sight, observations: np.ndarray) -> np.ndarray:
        return seen.ball_x


class aim(follow):
    """Predict where the ball lands, and meet it with the paddle's edge."""

    def target(self, seen: Sight, observations: np.ndarray) -> np.ndarray:
        _, paddle_width, _ = setting_of(observations)
        # Leave room for both errors: the paddle's half a stride, and the prediction's, about a radius.
        edge = np.maximum(paddle_width - self.stride, 0).astype(seen.ball_x.dtype) / 2
        landing = seen.landing_x()
        return np.where(seen.ball_vy > 0, landing + edge * np.sign(c.PADDLE_START - landing), c.PADDLE_START)


def planner(setup: Setup) -> Policy:
    """Before each bounce, try the ways of meeting the ball in the simulator."""
    from arcade_envs.breakout.compiled.planner import Planner  # the other two need not wait for Numba

    return Planner(setup)
