"""The standard problems. One that has been released never changes: a change gets a new name."""

import math
import sys
from dataclasses import dataclass, replace
from typing import Any, TypeVar

import numpy as np

from arcade_envs._util import checks
from arcade_envs.loading.conditions import as_json
from arcade_envs.random import TASK_SPAN, derive_seed

TEST_SEED = 7357
"""With this seed, `bench` plays the test games of the easy suite."""
_TEST_GAMES, VALIDATION_GAMES = 0x5E00, 0x5E01  # large, so that training scripts derive other seeds

Scores = TypeVar("Scores", float, np.ndarray)


@dataclass(frozen=True)
class Problem:
    name: str
    env_id: str
    train_kwargs: dict[str, Any]
    test_kwargs: dict[str, Any]
    steps: int
    """The budget. A step is one call of `step` for one game."""
    episodes: int
    """How many test games there are."""
    player: str | None
    """The built-in player whose score is the `reference`, if one reaches it."""
    random: float
    reference: float
    shared_seed: int | None = None
    """That of the test games, if all training seeds share them."""

    def __post_init__(self) -> None:
        checked = {  # in the form that a curve's file gives back
            "name": checked_name("a problem's name", self.name),
            "train_kwargs": as_json(self.train_kwargs),
            "test_kwargs": as_json(self.test_kwargs),
            "steps": checks.whole_number("steps", self.steps, 1, 2**63),
            "episodes": checks.whole_number("episodes", self.episodes, 1, math.inf),
            "random": checked_score("random", self.random),
            "reference": checked_score("reference", self.reference),
        }
        vars(self).update(checked)
        if self.reference <= self.random:
            raise ValueError(f"reference must be above random, which is {self.random}, not {self.reference}")

    def normalise(self, score: Scores) -> Scores:
        """A score on the scale on which `random` is 0 and `reference` is 1."""
        return (score - self.random) / (self.reference - self.random)

    def test_seed(self, seed: int) -> int:
        """With this seed, `bench` plays the test games of a training seed."""
        return derive_seed(seed, _TEST_GAMES) if self.shared_seed is None else self.shared_seed


def checked_name(what: str, name: object) -> str:
    if not isinstance(name, str) or not name.strip():
        raise ValueError(f"{what} must be a name, not {name!r}")
    return name


def checked_score(what: str, score: object) -> float:
    return checks.real_number(what, score, -sys.float_info.max, sys.float_info.max)


_MINES, _BREAKOUT, _WALLS = (
    f"ArcadeEnvs/{name}" for name in ("Minesweeper-v0", "Breakout-v1", "BreakoutWalls-v1")
)
_UNSEEN = {"start_task": TASK_SPAN}  # beyond every task that a range starting at 0 can reach
_INTERMEDIATE, _EXPERT = {"rows": 16, "cols": 16, "mines": 40}, {"rows": 16, "cols": 30, "mines": 99}
_DENSE, _TINY = {"mines": 22, "first_click": "zero"}, {"rows": 4, "cols": 4, "mines": 5}
_NO_GUESS = _DENSE | {"no_guess": True}
_TARGETS = {"wall": "targets", "max_frames": 9000}
_PIXELS = {
    "obs_type": "pixels",
    "frame_stack": 4,
    "repeat_action_probability": 0.25,
    "max_frames": 54_000,  # 15 minutes halve the cost of a test, and `aim` leads `follow` by as much as in 30
}

_HARD: tuple[Problem, ...] = (
    Problem("logic", _MINES, _DENSE, _NO_GUESS | _UNSEEN, 200_000, 512, "solver", 0.0, 1.0),
    Problem("odds", _MINES, _TINY, _TINY | _UNSEEN, 150_000, 8192, None, 0.0075, 1461 / 3003),
    Problem("expert", _MINES, {"mines": 17}, _EXPERT | _UNSEEN, 2_000_000, 128, "solver", 0.0, 0.412),
    Problem("targets", _WALLS, _TARGETS, _TARGETS | _UNSEEN, 20_000_000, 256, "planner", 25.0, 18740.0),
)
_HARD += (replace(_HARD[-1], name="targets-8", train_kwargs=_TARGETS | {"num_tasks": 8}),)
_EASY = (
    Problem("beginner", _MINES, {}, _UNSEEN, 100_000, 1024, "solver", 0.0, 0.91796875),
    Problem("beginner-200", _MINES, {"num_tasks": 200}, _UNSEEN, 200_000, 1024, "solver", 0.0, 0.91796875),
    Problem("transfer", _MINES, {}, _UNSEEN | _INTERMEDIATE, 1_000_000, 512, "solver", 0.0, 0.775390625),
    Problem("breakout", _BREAKOUT, {}, {}, 7_000_000, 128, "aim", 542.5, 234094.453125),
    Problem("breakout-pixels", _BREAKOUT, _PIXELS, _PIXELS, 4_000_000, 64, "aim", 167.96875, 65261.875),
    Problem(
        "walls-200", _WALLS, {"num_tasks": 200}, _UNSEEN, 25_000_000, 256, "aim", 797.96875, 553831.640625
    ),
)

PROBLEMS = {each.name: replace(each, shared_seed=TEST_SEED) for each in _EASY} | {
    each.name: each for each in _HARD
}
SUITES = {"easy": tuple(each.name for each in _EASY), "hard": tuple(each.name for each in _HARD)}
