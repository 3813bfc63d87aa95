"""Held actions, on which the recipes `ppo` and `ppo-pixels` train."""

import numpy as np

from arcade_envs._util.jit import inline, kernel
from arcade_envs.breakout.compiled.kernels import frame
from arcade_envs.breakout.sight import is_coming
from arcade_envs.breakout.state import Arrays

_is_coming = inline(is_coming)


@kernel
def hold_actions(arrays: Arrays, actions: np.ndarray, most: int, spare: np.ndarray) -> None:
    """Repeat each game's action up to `most` times, but never into the step in which its ball comes back.

    `spare` is room for one game, in which each step is tried first.
    """
    settings, ahead = arrays.settings[0], spare[0]
    for slot in range(len(actions)):
        game = arrays.slots[slot]
        if not game.served or _is_coming(game.ball_y, game.ball_vy):
            continue
        spare[0] = game
        frames_left = settings.frame_limit - game.frames
        for _ in range(
            min(most, (frames_left - 1) // settings.frameskip, settings.step_limit - game.steps - 1)
        ):
            for _ in range(settings.frameskip):
                frame(settings, ahead, actions[slot])
            ahead.steps += 1
            if not ahead.served or _is_coming(ahead.ball_y, ahead.ball_vy):
                break
            arrays.slots[slot] = ahead
