"""From the arguments of `bench` to a checked job, and from a job to the settings in its report."""

import hashlib
import math
import os
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import numpy as np

import arcade_envs
from arcade_envs._util import checks
from arcade_envs._util.files import writable_folder
from arcade_envs.bench.entrants import LLM, Agent, Entrant, Program, Solver, as_entrant, describe
from arcade_envs.bench.job import Job
from arcade_envs.bench.outcomes import distinct, printable
from arcade_envs.loading.conditions import as_json, make_setup, recorded_settings
from arcade_envs.minesweeper.analysis.boards import DECIDED_BY_BOARDS, size_of
from arcade_envs.registry import find_id, game_spec

DEFAULT_EPISODES = 1000
MAX_EPISODES = 10**8
DEFAULT_TIME_LIMIT, LLM_TIME_LIMIT = 30.0, 600.0
_EACH_ENTRANTS_OWN = ("obs_type", "frame_stack")


def make_job(
    env: str,
    entrants: Any,
    episodes: int | None,
    seed: int,
    env_kwargs: Mapping[str, Any],
    boards: list[np.ndarray],
    grade: bool,
    time_limit: float | None,
    record: str | os.PathLike[str] | None,
    only_losses: bool,
) -> Job:
    env_id = find_id(env)
    entrants = [as_entrant(each) for each in (entrants if isinstance(entrants, list | tuple) else [entrants])]
    if not entrants:
        raise ValueError("there is no entrant: give an agent, a solver, a program or a language model")
    solvers = any(isinstance(entrant, Solver | Program) for entrant in entrants)
    models = any(isinstance(entrant, LLM) for entrant in entrants)
    for tool, wanted in (("boards", boards), ("grading", grade), ("solvers", solvers), ("text", models)):
        if wanted:
            game_spec(env_id).require(tool)
    if episodes is None:
        episodes = len(boards) or DEFAULT_EPISODES
    if time_limit is None:
        time_limit = LLM_TIME_LIMIT if models else DEFAULT_TIME_LIMIT
    if only_losses and record is None:
        raise ValueError("only_losses chooses what is recorded, so it needs a folder to record in")
    env_kwargs = _arguments(env_id, env_kwargs, entrants, DECIDED_BY_BOARDS if boards else ())
    job = Job(
        make_setup(env_id, 0, env_kwargs),
        env_kwargs,
        entrants,
        distinct(printable(entrant.name or describe(entrant)) for entrant in entrants),
        checks.whole_number("episodes", episodes, 1, MAX_EPISODES),
        checks.seed(seed),
        boards,
        bool(grade),
        checks.real_number("time_limit", time_limit, 0.001, math.inf),
        None if record is None else Path(record).expanduser().absolute(),
        bool(only_losses),
    )
    if job.record and not writable_folder(job.record):
        raise PermissionError(f"cannot write replays in {record}")
    return job


def _arguments(
    env_id: str, given: Mapping[str, Any], entrants: list[Entrant], fixed: tuple[str, ...]
) -> dict[str, Any]:
    """The given ones, over those that a training run among the entrants has recorded."""
    if "seed" in given:
        raise ValueError("the seed is an argument of bench, not of the environment")
    if clashes := [key for key in fixed if key in given]:
        raise ValueError(f"{clashes[0]} cannot be set with given boards, which are played as they are")
    names = [describe(each) for each in entrants if isinstance(each, Agent) and not callable(each.source)]
    return recorded_settings(names, env_id, [*given, *fixed]) | dict(given)


def settings_of(job: Job, board_names: list[str]) -> dict[str, Any]:
    given, arguments = job.given_kwargs, as_json(job.setup.env_kwargs)
    arguments |= as_json({key: given[key] for key in given if key not in arguments})
    unused = (*_EACH_ENTRANTS_OWN, *(DECIDED_BY_BOARDS if job.boards else ()))
    return {
        "arcade_envs": arcade_envs.__version__,
        "env_id": job.setup.env_id,
        "env_kwargs": {key: value for key, value in arguments.items() if key in given or key not in unused},
        "episodes": job.episodes,
        "seed": job.seed,
        "grade": job.grade,
        "time_limit": job.time_limit,
        "entrants": list(map(_entry, job.entrants)),
        "boards": [
            {"source": name, **size_of(board), "sha256": hashlib.sha256(board.tobytes()).hexdigest()}
            for name, board in zip(board_names, job.boards, strict=True)
        ],
    }


def _entry(entrant: Entrant) -> dict[str, Any]:
    entry = {"kind": type(entrant).__name__.lower(), "source": describe(entrant)}
    if isinstance(entrant, LLM):
        request, text_kwargs = as_json(entrant.request), as_json(entrant.text_kwargs)
        return entry | {"base_url": entrant.base_url, "request": request, "text_kwargs": text_kwargs}
    return entry
