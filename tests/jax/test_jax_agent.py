import shutil

import numpy as np
import pytest
from support import BREAKOUT

from arcade_envs.agent import Setup
from arcade_envs.bench import play_here
from arcade_envs.loading import load_agent

pytest.importorskip("rejax")

from agents import breakout_jax


def mean_score(agent):
    return play_here(load_agent(agent, Setup.of(BREAKOUT)), BREAKOUT, {"max_frames": 6000}, 16, 0).mean()


def test_the_rejax_script_trains_an_agent_that_bench_plays(tmp_path, capsys):
    breakout_jax.main(["--steps", "70000", "--folder", str(tmp_path)])
    assert capsys.readouterr().out.splitlines()[-2].startswith("65,536 steps")
    assert list(tmp_path.glob("events.out.tfevents.*"))
    assert mean_score(f"{tmp_path / 'agent.py'}:load") > 4 * mean_score("random")


def test_weights_of_version_1_play_from_the_state(tmp_path):
    """They hold a player that moves right while the ball is to the right of the paddle, and else left."""
    kernels = [np.array([[-1.0], [1], [0], [0], [0]]), np.ones((1, 1)), np.array([[0.0, 0, 1, -1]])]
    layers = {f"kernel{depth}": kernel for depth, kernel in enumerate(kernels)}
    layers |= {f"bias{depth}": np.zeros(kernel.shape[1]) for depth, kernel in enumerate(kernels)}
    np.savez(tmp_path / "breakout_jax.npz", version=1, mean=np.full(5, 0.2), spread=np.full(5, 0.1), **layers)
    script = shutil.copy(breakout_jax.__file__, tmp_path)
    assert mean_score(f"{script}:load") > 4 * mean_score("random")
