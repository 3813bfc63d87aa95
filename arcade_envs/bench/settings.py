"""From the arguments of `bench` to a checked job, and from a job to the settings in its report."""

import hashlib
import math
from collections.abc import Mapping
from typing import Any

import numpy as np

import arcade_envs
from arcade_envs._util import checks
from arcade_envs.agent import Setup
from arcade_envs.bench.entrants import Entrant, Program, Solver, as_entrant, describe
from arcade_envs.bench.job import Job
from arcade_envs.bench.minesweeper.boards import DECIDED_BY_BOARDS, size_of
from arcade_envs.bench.outcomes import printable
from arcade_envs.registry import find_id, game_spec

DEFAULT_EPISODES = 1000
MAX_EPISODES = 10**8


def make_job(
    env: str,
    entrants: Any,
    episodes: int | None,
    seed: int,
    env_kwargs: Mapping[str, Any],
    boards: list[np.ndarray],
    grade: bool,
    time_limit: float,
) -> Job:
    if "seed" in env_kwargs:
        raise ValueError("the seed is an argument of bench, not of the environment")
    if episodes is None:
        episodes = len(boards) or DEFAULT_EPISODES
    job = Job(
        Setup.of(find_id(env), **env_kwargs),
        dict(env_kwargs),
        [as_entrant(each) for each in (entrants if isinstance(entrants, list | tuple) else [entrants])],
        checks.whole_number("episodes", episodes, 1, MAX_EPISODES),
        checks.seed(seed),
        boards,
        bool(grade),
        checks.real_number("time_limit", time_limit, 0.001, math.inf),
    )
    if not job.entrants:
        raise ValueError("there is no entrant: give an agent, a solver or a program")
    solvers = any(isinstance(entrant, Solver | Program) for entrant in job.entrants)
    for tool, wanted in (("boards", boards), ("grading", grade), ("solvers", solvers)):
        if wanted:
            game_spec(job.setup.env_id).require(tool)
    if boards and (fixed := [key for key in DECIDED_BY_BOARDS if key in env_kwargs]):
        raise ValueError(f"{fixed[0]} cannot be set with given boards, which are played as they are")
    return job


def names_of(entrants: list[Entrant]) -> list[str]:
    """A different name for each."""
    names: list[str] = []
    for entrant in entrants:
        name = wanted = printable(entrant.name or describe(entrant))
        copies = 1
        while name in names:
            copies += 1
            name = f"{wanted} ({copies})"
        names.append(name)
    return names


def settings_of(job: Job, board_names: list[str]) -> dict[str, Any]:
    given = {key: np.asarray(value).item() for key, value in job.given_kwargs.items()}
    arguments = job.setup.env_kwargs | {key: given[key] for key in given if key not in job.setup.env_kwargs}
    unused = ("obs_type", *(DECIDED_BY_BOARDS if job.boards else ()))  # each entrant has its own obs_type
    return {
        "arcade_envs": arcade_envs.__version__,
        "env_id": job.setup.env_id,
        "env_kwargs": {key: value for key, value in arguments.items() if key in given or key not in unused},
        "episodes": job.episodes,
        "seed": job.seed,
        "grade": job.grade,
        "time_limit": job.time_limit,
        "entrants": [
            {"kind": type(each).__name__.lower(), "source": describe(each)} for each in job.entrants
        ],
        "boards": [
            {"source": name, **size_of(board), "sha256": hashlib.sha256(board.tobytes()).hexdigest()}
            for name, board in zip(board_names, job.boards, strict=True)
        ],
    }
