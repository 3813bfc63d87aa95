import os

import pytest
from support import BREAKOUT, ROOT, run_python

from arcade_envs.bench import bench

pytest.importorskip("rejax")


def test_the_rejax_script_trains_an_agent_that_bench_plays(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    environment = {**os.environ, "PYTHONPATH": str(ROOT), "XLA_FLAGS": ""}  # training repays the optimiser
    run_python("-m", "agents.breakout_jax", "--steps", 2**18, "--seeds", 2, env=environment)
    entrants = ["agents.breakout_jax:load", "random"]
    report = bench(BREAKOUT, entrants, episodes=100, workers=1, env_kwargs={"max_frames": 20_000})
    trained, random = report.results
    print(trained.interval, random.interval)
    assert trained.interval[0] > 3 * random.interval[1]
