"""A real Dask scheduler and two worker processes, on loopback."""

import os
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from arcade_envs.bench import Solver, bench
from arcade_envs.bench.progress import Bars

distributed = pytest.importorskip("distributed")


@pytest.fixture
def cluster():
    local = {
        "host": "127.0.0.1",
        "dashboard_address": None,
        "scheduler_kwargs": {"dashboard_address": "127.0.0.1:0"},
    }
    with distributed.LocalCluster(n_workers=0, scheduler_port=0, **local) as cluster:
        options = "--host 127.0.0.1 --nthreads 1 --no-nanny --no-dashboard --dashboard-address 127.0.0.1:0"
        command = [sys.executable, "-m", "distributed.cli.dask_worker", cluster.scheduler_address]
        workers = [subprocess.Popen([*command, *options.split()]) for _ in range(2)]
        try:
            with distributed.Client(cluster, set_as_default=False) as client:
                client.wait_for_workers(2, timeout=300)
            yield cluster.scheduler_address, workers
        finally:
            for worker in workers:
                worker.kill()
                worker.wait()


def test_a_run_survives_the_death_of_a_worker(cluster, monkeypatch):
    address, workers = cluster
    victim = workers[0]

    def choose(grid, mines):
        if os.getppid() == victim_id:
            Path("busy").touch()
            time.sleep(600)  # the victim dies in the middle of a chunk
        return np.argwhere(grid == 9)[0]

    def kill_midway(bars, played):
        if played.entrant == 0 and victim.poll() is None:
            deadline = time.monotonic() + 300
            while not Path("busy").exists() and time.monotonic() < deadline:
                time.sleep(0.05)
            victim.kill()
            victim.wait()

    victim_id = victim.pid
    arguments = {"episodes": 300, "env_kwargs": {"rows": 4, "cols": 4, "mines": 2}, "time_limit": 900}
    local = bench("minesweeper", [Solver(choose), "random"], workers=1, **arguments)
    monkeypatch.setattr(Bars, "advance", kill_midway)
    remote = bench("minesweeper", [Solver(choose), "random"], scheduler=address, **arguments)

    assert Path("busy").exists()
    assert victim.poll() is not None
    for here, there in zip(local.results, remote.results, strict=True):
        assert not there.failures
        for name in ("score", "moves", "outcome"):
            assert np.array_equal(here.per_episode[name], there.per_episode[name])
