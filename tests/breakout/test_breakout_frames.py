"""Single frames recorded from the original program, 20 for each of 16 kinds of event."""

import csv
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT_V0

with Path(__file__).with_name("breakout_frames.csv").open() as file:
    FRAMES = list(csv.DictReader(file))
BALL = ("ball_x", "ball_y", "ball_vx", "ball_vy")
WHOLE = ("paddle_x", "served", "lives", "level", "score")


def recorded_state(frame, prefix=""):
    state = {key: float(frame[prefix + key]) for key in BALL} | {
        key: int(frame[prefix + key]) for key in WHOLE
    }
    return state | {"bricks": np.reshape([int(digit, 16) for digit in frame[prefix + "bricks"]], (6, 8))}


def test_every_recorded_frame_matches(backend):
    assert len(FRAMES) == 320
    env = gym.make(BREAKOUT_V0, frameskip=1, serve_timeout=None, backend=backend).unwrapped
    for line, frame in enumerate(FRAMES, start=2):
        before, expected = recorded_state(frame), recorded_state(frame, "next_")
        env.set_state(env.get_state() | before)
        _, reward, terminated, _, _ = env.step(int(frame["action"]))
        after, where = env.get_state(), f"line {line}: {frame['kind']}"
        for key in BALL:
            assert after[key] == pytest.approx(expected[key], abs=1e-9, rel=0), where
        for key in (*WHOLE, "bricks"):
            assert np.array_equal(after[key], expected[key]), where
        assert reward == expected["score"] - before["score"], where
        assert terminated == (frame["kind"] == "game_over"), where
