"""A batch of Breakout games: its arrays and snapshots. The back ends hold the rules."""

import numpy as np

from arcade_envs.breakout import constants as c
from arcade_envs.breakout import pixels
from arcade_envs.breakout.options import MAX_LIVES, Options
from arcade_envs.breakout.rules import level_speed
from arcade_envs.breakout.spec import SPEC
from arcade_envs.breakout.state import OBSERVATION_SIZE, SETTINGS, SLOT, VELOCITY_SCALE, Arrays, Info
from arcade_envs.game import NO_LIMIT, Field, Game, State, tightest

_OBSERVATIONS = {
    "state": Field(np.float32, (OBSERVATION_SIZE,), -1, 1),
    "pixels": Field(np.uint8, (pixels.SIZE, pixels.SIZE, 1), 0, 255),
    "rgb": Field(np.uint8, (c.HEIGHT, c.WIDTH, 3), 0, 255),
}
_COUNT = Field(np.int64, (), 0, NO_LIMIT)
_VELOCITY = Field(np.float64, (), -VELOCITY_SCALE, VELOCITY_SCALE)
_STATE_FIELDS = {
    "paddle_x": Field(np.float64, (), c.PADDLE_MIN, c.PADDLE_MAX),
    "ball_x": Field(np.float64, (), 0, c.WIDTH),
    "ball_y": Field(np.float64, (), 0, c.LOST_Y + VELOCITY_SCALE),
    "ball_vx": _VELOCITY,
    "ball_vy": _VELOCITY,
    "served": Field(np.bool_),
    "lives": Field(np.int64, (), 0, MAX_LIVES),
    "level": Field(np.int64, (), 1, 2**30),
    "score": _COUNT,
    "bricks": Field(np.uint8, (c.ROWS, c.COLS), 0, int(c.HIT_POINTS.max())),
    "frames": _COUNT,
    "waited": _COUNT,
    "last_action": Field(np.int64, (), 0, len(c.ACTION_MEANINGS) - 1),
}


class Breakout(Game):
    spec, options_class, info_class = SPEC, Options, Info

    options: Options

    def _describe(self) -> None:
        self.num_actions = len(c.ACTION_MEANINGS)
        self.observation = _OBSERVATIONS[self.options.obs_type]
        self.info_fields = dict.fromkeys(Info._fields, _COUNT)
        self.state_fields = _STATE_FIELDS

    def _allocate(self) -> Arrays:
        options = self.options
        settings = np.zeros(1, SETTINGS)
        for name in ("frameskip", "lives", "level"):
            settings[name] = getattr(options, name)
        settings["serve_timeout"] = tightest(options.serve_timeout)
        settings["frame_limit"] = tightest(options.max_frames)
        settings["step_limit"] = tightest(self.step_cap)
        settings["stickiness"] = options.repeat_action_probability
        settings["timer_scale"] = 1 / options.serve_timeout if options.serve_timeout else 0
        return Arrays(settings, np.zeros(self.num_slots, SLOT))

    def _draw(self, observations: np.ndarray) -> None:
        if self.options.obs_type == "pixels":
            self._rules.draw(self.slots, observations)
        else:
            super()._draw(observations)

    def _restore(self, state: State) -> None:
        bricks = state["bricks"].reshape(self.num_slots, -1)
        if (bricks > c.FULL_BRICKS).any():
            raise ValueError(
                f"the rows of state['bricks'] may hold at most {c.HIT_POINTS.tolist()} hit points"
            )
        for key in _STATE_FIELDS:
            self.slots[key] = bricks if key == "bricks" else state[key]
        self.slots["speed"] = level_speed(state["level"])
        self.slots["hits_left"] = bricks.sum(axis=1)
