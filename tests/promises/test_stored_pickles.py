"""Pickles and model zips of format version 1, each with what that release did next."""

import hashlib
import json
import pickle
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT, MINESWEEPER

from arcade_envs.agent import Setup
from arcade_envs.bench import Agent, Program, Solver
from arcade_envs.loading import load_agent
from arcade_envs.minesweeper import TooTangledError

STORED = Path(__file__).parent / "stored"
LATER = json.loads((STORED / "continuations-v1.json").read_text())


def unpickle(name):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 1 cannot read the pickles of NumPy 2")
    return pickle.loads((STORED / "pickles-v1" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("kind", ["", "-batch", "-sb3"])
@pytest.mark.parametrize("game", ["minesweeper", "breakout"])
def test_a_pickled_environment_plays_on(game, kind):
    if kind == "-sb3":
        pytest.importorskip("sb3_contrib")
    env, lines = unpickle(game + kind), []
    space = getattr(env, "single_action_space", None) or env.action_space
    for step in range(30, 70):
        actions = (np.arange(1, 4) + step * step // 3 * 37) % space.n
        observation, reward, *flags, _ = env.step(actions if kind else actions[0])
        lines.append(f"{np.asarray(reward).tolist()} {hashlib.sha256(observation.tobytes()).hexdigest()[:8]}")
        if not kind and any(flags):
            env.reset()
    assert lines == LATER[game + kind]
    if not kind:
        assert len(env.render())


def test_other_pickles_open():
    report, *entrants, error, setup = unpickle("others")
    assert report.results[0].outcomes["lost"] == 4 and "4 episodes" in str(report)
    assert entrants == [Agent("solver", "a"), Solver("a.py:b"), Program("./c")]
    assert type(error) is TooTangledError
    assert setup.env_kwargs.items() <= Setup.of(BREAKOUT).env_kwargs.items()


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a zip holds the byte code of one Python")
@pytest.mark.parametrize(
    ("name", "env_id"), [("minesweeper_policy-v1.zip", MINESWEEPER), ("breakout_ppo-v1/model.zip", BREAKOUT)]
)
def test_a_model_zip_makes_the_same_moves(name, env_id):
    pytest.importorskip("sb3_contrib")
    policy, envs = load_agent(str(STORED / name), Setup.of(env_id)), gym.make_vec(env_id, 1)
    observations, _ = envs.reset(seed=7)
    for expected in LATER[name]:
        actions = policy(observations, np.zeros(1, int))
        assert actions.tolist() == [expected]
        observations = envs.step(actions)[0]
