"""What the recorded frames do not show: serves, timers, frame skip, sticky actions and observations."""

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import BREAKOUT, BREAKOUT_V0, WALLS, WALLS_V0, assert_same, random_actions

from arcade_envs.agent import Setup
from arcade_envs.breakout.physics import serve_direction
from arcade_envs.breakout.players import follow

NOOP, FIRE, RIGHT, LEFT = range(4)
FULL = np.array([13, 11, 7, 5, 3, 2])[:, None].repeat(8, axis=1)


def start(backend, state=None, env_id=BREAKOUT_V0, **arguments):
    env = gym.make(env_id, backend=backend, **{"frameskip": 1, **arguments}).unwrapped
    env.reset(seed=0)
    env.set_state(env.get_state() | (state or {}))
    return env


@pytest.mark.parametrize(("level", "speed"), [(1, 4.5), (2, 5.3), (11, 8.9), (12, 9.0), (500, 9.0)])
def test_serves_have_the_level_speed_and_a_uniform_angle(backend, level, speed):
    envs = gym.make_vec(BREAKOUT, 20_000, frameskip=1, level=level, backend=backend)
    envs.reset(seed=level * 10**6)
    envs.step(np.full(20_000, FIRE))
    state = envs.get_state()
    angles = np.arctan2(state["ball_vx"], -state["ball_vy"])
    assert np.hypot(state["ball_vx"], state["ball_vy"]) == pytest.approx(speed, abs=1e-12)
    assert 0.499 < abs(angles).max() <= 0.5
    assert stats.kstest(angles, stats.uniform(-0.5, 1).cdf).pvalue > 0.001
    assert np.array_equal(state["ball_y"], 534 + state["ball_vy"])


def test_the_serve_direction_is_the_sine_and_cosine():
    fractions = np.linspace(0, 1, 1001)
    exact = np.sin(fractions - 0.5), -np.cos(fractions - 0.5)
    assert np.allclose(serve_direction(fractions), exact, rtol=0, atol=3e-16)


@pytest.mark.parametrize(("timeout", "waiting_frames"), [(0, 0), (1, 1), (60, 60), (None, 200)])
def test_a_waiting_ball_serves_itself_after_the_timeout(backend, timeout, waiting_frames):
    env, served = start(backend, serve_timeout=timeout), []
    for _ in range(200):
        env.step(NOOP)
        served.append(env.get_state()["served"])
    assert [*served, True].index(True) == waiting_frames


def test_a_step_is_its_frames_and_stops_with_the_game(backend):
    skipping, plain = start(backend, frameskip=7, lives=2), start(backend, lives=2)
    for action in random_actions(plain, 2000):
        observation, reward, terminated, *_ = skipping.step(action)
        frames = [plain.step(action) for _ in range(7)]
        assert np.array_equal(observation, frames[-1][0])
        assert (reward, terminated) == (sum(frame[1] for frame in frames), frames[-1][2])
        if terminated:
            break
    assert terminated and skipping.get_state()["frames"] == plain.get_state()["frames"]


def test_the_frame_limit_is_exact_inside_a_step(backend):
    env = start(backend, frameskip=4, max_frames=10)
    assert [env.step(RIGHT)[3] for _ in range(3)] == [False, False, True]
    assert env.get_state()["paddle_x"] == 240 + 10 * 7


def test_losing_the_last_life_on_the_last_frame_sets_both_flags(backend):
    env = start(backend, {"served": True, "ball_y": 587, "ball_vy": 4}, lives=1, max_frames=1)
    assert env.step(NOOP)[2:4] == (True, True)


def test_a_sticky_frame_repeats_the_frame_before(backend):
    envs = gym.make_vec(BREAKOUT, 20_000, frameskip=2, repeat_action_probability=0.25, backend=backend)
    envs.reset(seed=0)
    envs.step(np.full(20_000, RIGHT))
    frames_moved = ((envs.get_state()["paddle_x"] - 240) / 7).astype(int)
    expected = 20_000 * np.array([0.25 * 0.25, 0.25 * 0.75, 0.75])
    assert stats.chisquare(np.bincount(frames_moved), expected).pvalue > 0.001


def test_whole_levels_are_bit_identical_on_both_back_ends_and_score_as_they_should():
    arguments = {"frameskip": 2, "level": 3, "repeat_action_probability": 0.1, "max_frames": None}
    batches = [gym.make_vec(BREAKOUT_V0, 32, backend=name, **arguments) for name in ("numba", "numpy")]
    nearly_clear = (np.random.default_rng(0).random((32, 6, 8)) < 0.03).astype(int)
    for envs in batches:
        observations, _ = envs.reset(seed=0)
        envs.set_state(envs.get_state() | {"bricks": nearly_clear})
    player, returns = follow(Setup.of(BREAKOUT, **arguments)), np.zeros(32)
    for _ in range(1000):
        compiled, plain = (envs.step(player(observations, np.arange(32))) for envs in batches)
        assert_same(compiled, plain)
        observations, reward, *_, info = compiled
        returns = (returns + reward) * (info["score"] > 0)
    assert_same(*(envs.get_state() for envs in batches))
    assert info["level"].max() > 3 and np.array_equal(returns, info["score"])


def test_the_state_observation_is_as_documented(backend):
    bricks = np.random.default_rng(0).integers(0, FULL + 1)
    ball = {"ball_x": 100, "ball_y": 300, "ball_vx": -2, "ball_vy": 4, "served": True}
    env = start(backend, {"paddle_x": 64, "bricks": bricks, "lives": 2, "level": 4, **ball})
    expected = [64 / 1024, 98 / 1024, 304 / 1024, -2 / 16, 4 / 16, 1, 0, 1 / 4, 6.1 / 16, 2 / 3]
    assert env.step(NOOP)[0] == pytest.approx([*expected, *(bricks / FULL).ravel()])
    assert start(backend, frameskip=15).step(NOOP)[0][6] == 15 / 60


def test_the_centred_observation_is_as_documented(backend):
    wall = np.random.default_rng(0).integers(0, 14, (6, 8))
    ball = {"ball_x": 100, "ball_y": 300, "ball_vx": -2, "ball_vy": 4, "served": True}
    state = {"paddle_x": 64, "bricks": wall // 2, "lives": 2, "level": 4, **ball}
    env = start(backend, state, WALLS, wall=wall, paddle_width=50, ball_speed=1.5)
    numbers = [-176 / 120, 34 / 60, -96 / 120, -2 / 4, 4 / 4, 1, 0, 1 / 4, 6.1 * 1.5 / 16, 2 / 3]
    bricks = [*(wall // 2 / wall.clip(1) / 16).ravel(), *(wall / 13 / 16).ravel()]
    assert env.step(NOOP)[0] == pytest.approx([*numbers, *bricks, -30 / 60, 0.5])


@pytest.mark.parametrize("side", [0, 1])
def test_the_most_extreme_state_lies_in_the_centred_space(side):
    state = {"paddle_x": 10 + 460 * side, "ball_x": 480 - 480 * side, "ball_y": 620 * side, "ball_vx": 32}
    env = start("numba", state, WALLS, paddle_width=20, ball_speed=2, level=99)
    assert env.observe()[0] in env.observation_space


@pytest.mark.parametrize(("old_id", "new_id"), [(BREAKOUT_V0, BREAKOUT), (WALLS_V0, WALLS)])
def test_the_versions_play_the_same_games_and_pay_as_documented(old_id, new_id, backend):
    rules = {"backend": backend, "level": 12, "lives": 2, "frameskip": 8}
    mixed = {"reward_point": 0.5, "reward_hit": 3, "reward_miss": -7, "obs_type": "state"}
    batches = [gym.make_vec(env_id, 8, **rules) for env_id in (old_id, new_id)]
    batches.append(gym.make_vec(new_id, 8, **rules, **mixed))
    assert batches[0].single_observation_space != batches[1].single_observation_space
    before, *_ = [envs.reset(seed=0)[1] for envs in batches]
    seen = np.zeros(2)
    for actions in random_actions(batches[0], 60, 8):
        old, new, own = (envs.step(actions) for envs in batches)
        assert_same(old[2:], new[2:])
        assert_same(old[0], own[0])
        points, missed = (old[4]["score"] - before["score"]).clip(0), old[4]["lives"] < before["lives"]
        assert np.array_equal(old[1], points)
        assert np.array_equal(new[1], 0.02 * (points > 0) - missed)
        assert np.array_equal(own[1], points / 2 + 3 * (points > 0) - 7 * missed)
        before, seen = old[4], seen + np.count_nonzero([points, missed], axis=1)
    assert seen.min() > 8


def test_pixels_always_show_the_ball_and_match_on_both_back_ends():
    rng, count, pictures = np.random.default_rng(0), 2000, []
    state = {
        "ball_x": rng.uniform(8, 472, count),
        "ball_y": rng.uniform(64, 604, count),
        "paddle_x": rng.uniform(40, 440, count),
        "bricks": rng.integers(0, FULL + 1, (count, 6, 8)),
        "lives": rng.integers(0, 30, count),
    }
    for backend in ("numba", "numpy"):
        envs = gym.make_vec(BREAKOUT, count, obs_type="pixels", backend=backend)
        envs.set_state(envs.get_state() | state)
        pictures.append(envs.reset(options={"reset_mask": np.zeros(count, bool)})[0][..., 0])
    assert_same(*pictures)
    _, y, x = (axis.reshape(count, 9).mean(axis=1) + 0.5 for axis in np.nonzero(pictures[0] == 255))
    assert x == pytest.approx(state["ball_x"] * 84 / 480, abs=0.6)
    assert y == pytest.approx(np.minimum(state["ball_y"] * 84 / 580, 82.5), abs=0.6)


def test_pixels_show_every_hit_on_every_brick(backend):
    envs = gym.make_vec(BREAKOUT, 329, obs_type="pixels", backend=backend)
    one_hit_more = np.eye(48, dtype=int).repeat(FULL.ravel(), axis=0).cumsum(axis=0).reshape(328, 6, 8)
    envs.set_state(envs.get_state() | {"bricks": np.concatenate([FULL[None], FULL - one_hit_more])})
    pictures, _ = envs.reset(options={"reset_mask": np.zeros(329, bool)})
    assert len({picture.tobytes() for picture in pictures}) == 329
