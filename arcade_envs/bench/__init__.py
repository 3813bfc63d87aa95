"""Measure agents and solvers on the same games.

`run.py` cuts a `job.py` into chunks. `pool.py` hands them to processes, here or on a `cluster.py`, and
finds out whose fault a failure is. Each process runs `worker.py`, which plays `episodes.py`.
"""

from arcade_envs.bench.entrants import Agent, Program, Solver
from arcade_envs.bench.job import episode_seed
from arcade_envs.bench.report import Difference, Report, Result
from arcade_envs.bench.run import bench
from arcade_envs.bench.storage import load_report

__all__ = [
    "Agent",
    "Difference",
    "Program",
    "Report",
    "Result",
    "Solver",
    "bench",
    "episode_seed",
    "load_report",
]
