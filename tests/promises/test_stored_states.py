"""Snapshots of format version 1, each with the snapshot that followed it after twenty more steps."""

import json
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

import arcade_envs  # noqa: F401

STORED = json.loads((Path(__file__).parent / "stored" / "states-v1.json").read_text())


@pytest.mark.parametrize("example", STORED, ids=lambda example: example["id"])
def test_a_stored_snapshot_opens_whole_and_continues(example, backend):
    env = gym.make(example["id"], backend=backend, **example["arguments"]).unwrapped
    env.set_state(example["state"])
    assert all(np.array_equal(env.get_state()[key], value) for key, value in example["state"].items())
    for action in example["actions"]:
        if any(env.step(action)[2:4]):
            env.reset()
    assert all(np.array_equal(env.get_state()[key], value) for key, value in example["later"].items())
