"""The weights in the package play well."""

import pytest
from support import BREAKOUT, MINESWEEPER

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
from whole_games import balls_lost, results

from arcade_envs.agent import Setup
from arcade_envs.baselines import WEIGHTS, load
from arcade_envs.loading.records import FORMAT_VERSION, read_record
from arcade_envs.registry import game_spec


@pytest.mark.parametrize("env", ["breakout", "walls"])
@pytest.mark.parametrize("recipe", game_spec(BREAKOUT).recipes)
def test_a_breakout_recipes_name_keeps_the_ball(env, recipe):
    assert balls_lost(recipe, env) < 2


@pytest.mark.parametrize(("env", "games", "least"), [("minesweeper", 200, 0.8), ("intermediate", 30, 0.4)])
def test_the_name_ppo_wins_minesweeper(env, games, least):
    assert results("ppo", env, games).mean() > least


def test_a_game_goes_the_same_way_alone_and_in_a_batch():
    envs = gym.make_vec(MINESWEEPER, 20)
    policy, (planes, _), games = load(Setup.of(MINESWEEPER)), envs.reset(seed=0), np.arange(20)
    for _ in range(4):
        actions = policy(planes, games)
        assert actions.tolist() == [policy(planes[[game]], games[[game]])[0] for game in games]
        planes, *_ = envs.step(actions)


def test_the_cnn_plays_well_on_a_board_that_it_never_saw():
    assert results("cnn", "minesweeper", 60, rows=13, cols=7).mean() > 0.8


@pytest.mark.parametrize(("mines", "name"), [(10, "minesweeper-ppo"), (11, "expert-ppo")])
def test_the_description_says_which_weights_play(mines, name):
    assert f"the shipped {name}.safetensors" in load(Setup.of(MINESWEEPER, mines=mines)).description


def test_the_weights_are_small_and_of_the_present_format():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 3e6
    assert {read_record(path).version for path in WEIGHTS.iterdir()} == {FORMAT_VERSION}
