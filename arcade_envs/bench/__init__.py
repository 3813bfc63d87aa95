"""Measure agents and solvers on the same games.

`run` cuts a `job` into chunks, which `execution` plays. Their `results` make a `report`.
"""

from arcade_envs.bench.entrants import LLM, Agent, Program, Solver
from arcade_envs.bench.execution.episodes import play_here
from arcade_envs.bench.job import agent_setup, episode_seed
from arcade_envs.bench.report import Report, load_report
from arcade_envs.bench.results import Difference, Result
from arcade_envs.bench.run import bench

__all__ = [
    "LLM",
    "Agent",
    "Difference",
    "Program",
    "Report",
    "Result",
    "Solver",
    "agent_setup",
    "bench",
    "episode_seed",
    "load_report",
    "play_here",
]
