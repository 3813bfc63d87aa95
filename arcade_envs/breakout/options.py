"""Breakout's arguments."""

from dataclasses import dataclass

from arcade_envs._util import checks
from arcade_envs.breakout.spec import SPEC
from arcade_envs.game import NO_LIMIT

MAX_FRAMESKIP = 10_000
MAX_LIVES = 10**6
MAX_LEVEL = 10**6


@dataclass
class Options:
    frameskip: int = 4
    obs_type: str = "state"
    repeat_action_probability: float = 0.0
    serve_timeout: int | None = 60
    max_frames: int | None = 108_000
    lives: int = 3
    level: int = 1

    def __post_init__(self) -> None:
        self.frameskip = checks.whole_number("frameskip", self.frameskip, 1, MAX_FRAMESKIP)
        self.obs_type = checks.one_of("obs_type", self.obs_type, SPEC.obs_types)
        self.repeat_action_probability = checks.real_number(
            "repeat_action_probability", self.repeat_action_probability, 0, 1
        )
        self.serve_timeout = checks.whole_number(
            "serve_timeout", self.serve_timeout, 0, NO_LIMIT, also=(None,)
        )
        self.max_frames = checks.whole_number("max_frames", self.max_frames, 1, NO_LIMIT, also=(None,))
        self.lives = checks.whole_number("lives", self.lives, 1, MAX_LIVES)
        self.level = checks.whole_number("level", self.level, 1, MAX_LEVEL)
