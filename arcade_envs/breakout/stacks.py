"""Stacked pixel observations.

Drawing a frame again costs no more than copying it. So a slot keeps no pictures, only its own record
after each of the last few steps, in a ring: that of step n lies at n modulo the ring's length.
"""

from collections.abc import Mapping

import numpy as np

from arcade_envs.game import Field, State
from arcade_envs.game.batch import whole_rows

_DRAWN = ("paddle_x", "ball_x", "ball_y", "lives", "bricks")
"""What can differ between the frames of one game."""
KEYS = [f"past_{name}" for name in _DRAWN]


def state_fields(present: Mapping[str, Field], frames: int) -> dict[str, Field]:
    """A snapshot's keys for the frames before the present one, oldest first."""
    return {
        f"past_{name}": present[name]._replace(shape=(frames - 1, *present[name].shape)) for name in _DRAWN
    }


def remember(past: np.ndarray, slots: np.ndarray) -> None:
    whole_rows(past.ravel())[_places(past, slots["steps"][:, None])[:, 0]] = whole_rows(slots)


def recall(past: np.ndarray, slots: np.ndarray) -> np.ndarray:
    """The records (slots, frames) of each stack. A new game repeats its first."""
    remember(past, slots)
    return past.take(_places(past, _steps_shown(past, slots["steps"]).clip(0)))


def restore(past: np.ndarray, slots: np.ndarray, state: State) -> None:
    """Fill the ring from a snapshot. One that has no past repeats the present."""
    records = slots[:, None].repeat(past.shape[1], axis=1)
    for name in _DRAWN:
        if f"past_{name}" in state:
            records[name][:, :-1] = state[f"past_{name}"].reshape(records[name][:, :-1].shape)
    past.put(_places(past, _steps_shown(past, slots["steps"])), records)


def _steps_shown(past: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return steps[:, None] + np.arange(1 - past.shape[1], 1)


def _places(past: np.ndarray, steps: np.ndarray) -> np.ndarray:
    return past.shape[1] * np.arange(len(past))[:, None] + steps % past.shape[1]
