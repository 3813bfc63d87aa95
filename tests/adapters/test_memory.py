"""Small arrays are rows of a block and large ones reuse memory, but none overlaps another in use."""

import copy
import tracemalloc

import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT

SLOTS = 5000  # 35 MB of pixels
LEFT = np.ones(SLOTS, int)


@pytest.fixture
def envs():
    envs = gym.make_vec(BREAKOUT, SLOTS, obs_type="pixels")
    envs.reset(seed=0)
    return envs


def test_a_dropped_observation_lends_its_memory_to_the_next(envs):
    envs.step(LEFT)
    tracemalloc.start()
    observations = envs.step(LEFT)[0]
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    assert peak < observations.nbytes / 10


@pytest.mark.parametrize(
    "hold",
    [lambda whole: whole, lambda whole: whole[7][::2].T, memoryview, np.from_dlpack],
    ids=["array", "view of a view", "buffer", "dlpack"],
)
def test_a_held_observation_never_changes(envs, hold):
    held = hold(envs.step(LEFT)[0])
    before = np.array(held)
    for _ in range(3):
        envs.step(LEFT)[0].fill(1)
    assert np.array_equal(held, before)


def test_what_the_user_wrote_does_not_show_in_later_observations(envs):
    twin = copy.deepcopy(envs)
    kept = [twin.step(LEFT)[0] for _ in range(2)]
    envs.step(LEFT)[0].fill(1)
    assert np.array_equal(envs.step(LEFT)[0], kept[1])


def test_no_two_results_of_a_small_batch_share_memory():
    envs = gym.make_vec(BREAKOUT, 3)
    envs.reset(seed=0)
    arrays = [array for *parts, info in map(envs.step, [LEFT[:3]] * 40) for array in (*parts, *info.values())]
    assert all(array.all() for array in arrays[4::10])  # the masks
    for array in arrays:
        array[:] = 0
    for array in arrays:
        assert not array.any()
        array[:] = 1
