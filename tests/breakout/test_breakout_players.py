import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT

from arcade_envs.agent import Setup
from arcade_envs.breakout import players
from arcade_envs.breakout.sight import Sight


def final_info(factory, seeds, **arguments):
    envs = gym.make_vec(BREAKOUT, len(seeds), autoreset_mode="Disabled", **arguments)
    policy, (observations, info) = factory(Setup.of(BREAKOUT, **arguments)), envs.reset(seed=seeds)
    running = np.ones(len(seeds), bool)
    while running.any():
        actions = np.zeros(len(seeds), int)
        actions[running] = policy(observations[running], np.array(seeds)[running])
        observations, _, terminated, truncated, info = envs.step(actions)
        running = ~(terminated | truncated)
    return info


def test_each_rung_of_the_ladder_beats_the_one_below():
    follow, aim = (
        final_info(player, list(range(32)))["score"].mean() for player in (players.follow, players.aim)
    )
    assert 100_000 < follow < aim < 1_500_000 < final_info(players.planner, [0, 1])["score"].min()


@pytest.mark.parametrize("frameskip", [1, 2, 4, 6])
@pytest.mark.parametrize("name", players.__all__)
def test_players_serve_and_keep_the_ball_at_any_frame_skip(name, frameskip):
    info = final_info(
        getattr(players, name), [0, 1, 2], frameskip=frameskip, max_frames=3000, serve_timeout=None
    )
    assert info["score"].min() > 0 and info["lives"].min() >= 2


def test_the_planner_plays_the_same_in_any_batch():
    together = final_info(players.planner, [5, 6, 7], max_frames=8000)["score"]
    assert together[1] == final_info(players.planner, [6], max_frames=8000)["score"][0]


def test_the_predicted_landing_is_where_the_ball_lands():
    rng, count = np.random.default_rng(0), 500
    envs = gym.make_vec(BREAKOUT, count, frameskip=1, autoreset_mode="Disabled")
    ball = {"ball_x": rng.uniform(8, 472, count), "ball_vx": rng.uniform(-7, 7, count)}
    falling = {"ball_y": np.full(count, 250), "ball_vy": np.full(count, 4.5), "served": np.ones(count, bool)}
    envs.set_state(envs.get_state() | ball | falling)
    seen = Sight.of(envs.step(np.zeros(count, int))[0])
    for _ in range(int(seen.frames_to_landing()[0])):
        envs.step(np.zeros(count, int))
    assert (abs(envs.get_state()["ball_x"] - seen.landing_x()) <= abs(ball["ball_vx"]) + 1e-3).all()
