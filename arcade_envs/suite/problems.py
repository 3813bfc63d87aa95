"""The standard problems. One that has been released never changes: a change gets a new name."""

from dataclasses import dataclass
from typing import Any

from arcade_envs.random import TASK_SPAN

TEST_SEED = 7357
"""With this seed, `bench` plays the test games."""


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
    player: str
    """The built-in player whose score is the `reference`."""
    random: float
    reference: float

    def normalise(self, score: Any) -> Any:
        """A score on the scale on which `random` is 0 and `reference` is 1."""
        return (score - self.random) / (self.reference - self.random)


_MINES, _BREAKOUT, _WALLS = (
    f"ArcadeEnvs/{name}" for name in ("Minesweeper-v0", "Breakout-v1", "BreakoutWalls-v1")
)
_UNSEEN = {"start_task": TASK_SPAN}  # beyond every task that a range starting at 0 can reach
_LARGER = {"rows": 16, "cols": 16, "mines": 40}
_PIXELS = {
    "obs_type": "pixels",
    "frame_stack": 4,
    "repeat_action_probability": 0.25,
    "max_frames": 54_000,  # 15 minutes halve the cost of a test, and `aim` leads `follow` by as much as in 30
}

PROBLEMS = {
    problem.name: problem
    for problem in (
        Problem(
            "beginner",
            _MINES,
            train_kwargs={},
            test_kwargs={**_UNSEEN},
            steps=100_000,
            episodes=1024,
            player="solver",
            random=0.0,
            reference=0.91796875,
        ),
        Problem(
            "beginner-200",
            _MINES,
            train_kwargs={"num_tasks": 200},
            test_kwargs={**_UNSEEN},
            steps=200_000,
            episodes=1024,
            player="solver",
            random=0.0,
            reference=0.91796875,
        ),
        Problem(
            "transfer",
            _MINES,
            train_kwargs={},
            test_kwargs=_UNSEEN | _LARGER,
            steps=1_000_000,
            episodes=512,
            player="solver",
            random=0.0,
            reference=0.775390625,
        ),
        Problem(
            "breakout",
            _BREAKOUT,
            train_kwargs={},
            test_kwargs={},
            steps=7_000_000,
            episodes=128,
            player="aim",
            random=542.5,
            reference=234094.453125,
        ),
        Problem(
            "breakout-pixels",
            _BREAKOUT,
            train_kwargs={**_PIXELS},
            test_kwargs={**_PIXELS},
            steps=4_000_000,
            episodes=64,
            player="aim",
            random=167.96875,
            reference=65261.875,
        ),
        Problem(
            "walls-200",
            _WALLS,
            train_kwargs={"num_tasks": 200},
            test_kwargs={**_UNSEEN},
            steps=25_000_000,
            episodes=256,
            player="aim",
            random=797.96875,
            reference=553831.640625,
        ),
    )
}
