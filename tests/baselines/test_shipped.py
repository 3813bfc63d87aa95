"""The weights in the package play well, and the scripts need only its public names."""

import ast
import importlib

import pytest
from support import BREAKOUT, MINESWEEPER, ROOT

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
from whole_games import balls_lost, results

from arcade_envs.agent import Setup
from arcade_envs.baselines import WEIGHTS, load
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


@pytest.mark.parametrize("factory", ["load", "load_seed1", "load_seed2"])
def test_the_scripts_weights_play_well(factory):
    assert results(f"agents.minesweeper_ppo:{factory}", "minesweeper", 100).mean() > 0.75
    assert balls_lost(f"agents.breakout_ppo:{factory}") < 1


@pytest.mark.parametrize("agent", ["cnn", "agents.minesweeper_cnn:load"])
def test_the_cnn_plays_well_on_a_board_that_it_never_saw(agent):
    assert results(agent, "minesweeper", 60, rows=13, cols=7).mean() > 0.8


def test_the_weights_are_small():
    assert 0 < sum(path.stat().st_size for path in WEIGHTS.iterdir()) < 10e6


@pytest.mark.parametrize("script", sorted(ROOT.glob("agents/*.py")), ids=lambda path: path.name)
def test_a_script_imports_only_public_names(script):
    for node in ast.walk(ast.parse(script.read_text(encoding="utf-8"))):
        if isinstance(node, ast.ImportFrom) and node.module.startswith("arcade_envs"):
            if node.module.startswith("arcade_envs.jax"):
                pytest.importorskip("gymnax")
            assert {name.name for name in node.names} <= set(importlib.import_module(node.module).__all__)
