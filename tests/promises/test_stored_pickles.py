"""Pickles and model zips of earlier releases, each with what that release did next."""

import hashlib
import json
import pickle
import sys
from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT_V0, MINESWEEPER

from arcade_envs.agent import Setup
from arcade_envs.bench import Agent, Program, Solver
from arcade_envs.loading import load_agent
from arcade_envs.minesweeper import TooTangledError

STORED = Path(__file__).parent / "stored"
LATER = {version: json.loads((STORED / f"continuations-v{version}.json").read_text()) for version in (1, 2)}


def unpickle(name, version=1):
    if np.lib.NumpyVersion(np.__version__) < "2.0.0":
        pytest.skip("NumPy 1 cannot read the pickles of NumPy 2")
    return pickle.loads((STORED / f"pickles-v{version}" / f"{name}.pickle").read_bytes())


@pytest.mark.parametrize("kind", ["", "-batch", "-sb3"])
@pytest.mark.parametrize("game", ["minesweeper", "breakout"])
@pytest.mark.parametrize("version", [1, 2])
def test_a_pickled_environment_plays_on(version, game, kind):
    if kind == "-sb3":
        pytest.importorskip("sb3_contrib")
    env, lines = unpickle(game + kind, version), []
    space = getattr(env, "single_action_space", None) or env.action_space
    for step in range(30, 70):
        actions = (np.arange(1, 4) + step * step // 3 * 37) % space.n
        observation, reward, *flags, _ = env.step(actions if kind else actions[0])
        lines.append(f"{np.asarray(reward).tolist()} {hashlib.sha256(observation.tobytes()).hexdigest()[:8]}")
        if not kind and any(flags):
            env.reset()
    assert lines == LATER[version][game + kind]
    if not kind:
        assert len(env.render())
    if (version, kind) == (2, "-sb3"):  # it was seeded, and not yet reset
        env.reset()
        assert env.get_attr("np_random_seed") == [11, 12, 13]


def test_other_pickles_open():
    report, *entrants, error, setup = unpickle("others")
    assert report.results[0].outcomes["lost"] == 4 and "4 episodes" in str(report)
    assert entrants == [Agent("solver", "a"), Solver("a.py:b"), Program("./c")]
    assert type(error) is TooTangledError
    assert setup.env_kwargs.items() <= Setup.of(BREAKOUT_V0).env_kwargs.items()


@pytest.mark.skipif(sys.version_info[:2] != (3, 11), reason="a zip holds the byte code of one Python")
@pytest.mark.parametrize(
    ("name", "env_id"),
    [("minesweeper_policy-v1.zip", MINESWEEPER), ("breakout_ppo-v1/model.zip", BREAKOUT_V0)],
)
def test_a_model_zip_makes_the_same_moves(name, env_id):
    pytest.importorskip("sb3_contrib")
    policy, envs = load_agent(str(STORED / name), Setup.of(env_id)), gym.make_vec(env_id, 1)
    observations, _ = envs.reset(seed=7)
    for expected in LATER[1][name]:
        actions = policy(observations, np.zeros(1, int))
        assert actions.tolist() == [expected]
        observations = envs.step(actions)[0]
