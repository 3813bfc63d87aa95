"""What several test files share."""

import subprocess
import sys
from pathlib import Path

import numpy as np

from arcade_envs import ENV_IDS

ROOT = Path(__file__).parent.parent
MINESWEEPER, EXPERT, BREAKOUT = ENV_IDS["minesweeper"], ENV_IDS["expert"], ENV_IDS["breakout"]
WALLS = ENV_IDS["walls"]
BREAKOUT_V0, WALLS_V0 = "ArcadeEnvs/Breakout-v0", "ArcadeEnvs/BreakoutWalls-v0"


def assert_same(ours, theirs, where="result"):
    """Equal to the last bit, with the same types, dtypes and keys all the way down."""
    assert type(ours) is type(theirs), where
    if isinstance(ours, dict):
        assert ours.keys() == theirs.keys(), where
        for key in ours:
            assert_same(ours[key], theirs[key], f"{where}[{key!r}]")
    elif isinstance(ours, list | tuple) or (isinstance(ours, np.ndarray) and ours.dtype == object):
        assert len(ours) == len(theirs), where
        for index, pair in enumerate(zip(ours, theirs, strict=True)):
            assert_same(*pair, f"{where}[{index}]")
    elif isinstance(ours, np.ndarray | np.generic):
        assert (ours.dtype, ours.shape) == (theirs.dtype, theirs.shape), where
        assert ours.tobytes() == theirs.tobytes(), where
    else:
        assert ours == theirs, where


def short_games(env_id):
    """Arguments under which random play soon meets terminations and truncations."""
    return (
        {"lives": 1, "level": 12, "frameskip": 8, "max_frames": 150}
        if "Breakout" in env_id
        else {"max_steps": 5}
    )


def random_actions(env, *shape, seed=0):
    space = getattr(env, "single_action_space", None) or env.action_space
    return np.random.default_rng(seed).integers(0, space.n, shape)


def play(env, actions):
    """Every result of a single environment under these actions, the resets between games included."""
    results = []
    for action in actions:
        results.append(env.step(action))
        if results[-1][2] or results[-1][3]:
            results.append(env.reset())
    return results


def run_python(*arguments, **options):
    """The output of a fresh interpreter, which must succeed."""
    done = subprocess.run(
        [sys.executable, *map(str, arguments)], capture_output=True, text=True, timeout=600, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done.stdout
