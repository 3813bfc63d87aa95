"""Breakout as its recipes train on it."""

from typing import Any

import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.baselines.practice import Practice
from arcade_envs.breakout.options import MAX_LIVES
from arcade_envs.breakout.sight import is_coming
from arcade_envs.game import Output
from arcade_envs.game.batch import whole_rows

GAME_FRAMES = 108_000


class EndlessLives(Practice):
    """Pays for a hit whatever its points, and charges for a lost ball, which ends the return."""

    def __init__(self, setup: Setup, count: int, ball_cost: float, **changes: Any) -> None:
        super().__init__(setup, count, lives=MAX_LIVES, **changes)
        self.ball_cost = ball_cost

    def reset(self) -> np.ndarray:
        observations, game = super().reset(), self.batch.game
        # Games of different lengths drift apart, so that each rollout holds every stage.
        game.slots["frames"] = np.linspace(0, game.options.max_frames or 0, self.num_envs, endpoint=False)
        return observations

    def advance(self, actions: np.ndarray) -> Output:
        slots = self.batch.game.slots
        self.before = {name: slots[name].copy() for name in ("hits_left", "level", "lives", "frames")}
        return self.play(actions)

    def play(self, actions: np.ndarray) -> Output:
        return self.batch.advance(actions)

    def judge(self, out: Output, ended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        before, after = self.before, self.batch.game.slots
        hits = before["hits_left"] - after["hits_left"] * (after["level"] == before["level"])
        lost, frames = after["lives"] < before["lives"], (after["frames"] - before["frames"]).sum()
        self.tally.add(f"hits per {GAME_FRAMES:,} frames", hits.sum() * GAME_FRAMES, frames)
        self.tally.add(f"balls lost per {GAME_FRAMES:,} frames", lost.sum() * GAME_FRAMES, frames)
        # The power tames the rare flight that is trapped above the bricks for dozens of hits.
        return (hits**0.7 - self.ball_cost * lost) / 4, lost


class HeldActions(EndlessLives):
    """While the ball is away, an action lasts for up to `hold` steps.

    Little depends on those steps. Without them a flight costs half as much, and its hits follow soon after
    the bounce that earned them.
    """

    def __init__(self, setup: Setup, count: int, ball_cost: float, hold: int, **changes: Any) -> None:
        super().__init__(setup, count, ball_cost, **changes)
        self.hold = hold

    def play(self, actions: np.ndarray) -> Output:
        game = self.batch.game
        if (away := np.flatnonzero(_is_away(game.slots))).size:
            # A copy runs ahead, and each game follows it for as long as its ball stays away.
            ahead, held, follows = game.select(away), actions[away], np.ones(len(away), bool)
            out, pairs = ahead.new_output(), list(zip(_rows(game), _rows(ahead), strict=True))
            for _ in range(self.hold - 1):
                ahead.step(held, False, out)
                follows &= _is_away(ahead.slots)
                for real, copy in pairs:
                    real[away[follows]] = copy[follows]
        return super().play(actions)


class SkippedFlights(EndlessLives):
    """A script plays until the ball comes down again."""

    def play(self, actions: np.ndarray) -> Output:
        from arcade_envs.breakout.compiled.planner import skip_flights  # which playing need not compile

        out = super().play(actions)
        skip_flights(self.batch.game.arrays)
        self.batch.game.observe(out)
        return out

    def judge(self, out: Output, ended: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
        return super().judge(out, ended)[0], out.terminated


def _is_away(slots: np.ndarray) -> np.ndarray:
    return slots["served"] & ~is_coming(slots["ball_y"], slots["ball_vy"])


def _rows(game: Any) -> list[np.ndarray]:
    arrays = [getattr(game.arrays, name) for name in game.slot_arrays]
    return [whole_rows(array) for array in arrays if array is not None]
