"""The arguments with which an agent was trained, and those with which it plays."""

import dataclasses
import json
from collections.abc import Iterable, Mapping
from pathlib import Path
from typing import Any

import gymnasium as gym

from arcade_envs.agent import Policy, Setup
from arcade_envs.registry import game_spec


def recorded_settings(names: Iterable[str], env_id: str, given: Iterable[str] = ()) -> dict[str, Any]:
    """The arguments of the training runs on this id among some agents, but for those that are `given`."""
    runs: dict[str, dict[str, Any]] = {}
    for name in names:
        path = Path(name).expanduser() / "run.json"
        if name in built_in_names(env_id) or not path.is_file():
            continue
        try:
            record = json.loads(path.read_bytes())
            if record.get("env_id") == env_id:
                arguments = record["env_kwargs"]
                runs[name] = {key: arguments[key] for key in arguments if key not in ("obs_type", *given)}
        except (ValueError, KeyError, TypeError, AttributeError) as error:
            raise ValueError(f"{path} is damaged, or is not from a training run") from error
    first = next(iter(runs.values()), {})
    if any(arguments != first for arguments in runs.values()):
        raise ValueError(f"these runs were trained with different arguments, so --set must choose: {runs}")
    return first


def make_setup(env_id: str, seed: int, arguments: Mapping[str, Any]) -> Setup:
    """`Setup.of`, before any agent has named its `obs_type`. A `frame_stack` implies one that takes it."""
    stackable = game_spec(env_id).stackable
    implied = {"obs_type": stackable[0]} if stackable and "frame_stack" in arguments else {}
    return Setup.of(env_id, seed, **{**implied, **arguments})


def arguments_for(policy: Any, env_id: str, arguments: Mapping[str, Any]) -> dict[str, Any]:
    """Those of an environment that shows a policy what it wants to see."""
    wanted = {**arguments, "obs_type": policy.obs_type}
    given = wanted.pop("frame_stack", 1)
    frames = getattr(policy, "frame_stack", given if policy.obs_type in game_spec(env_id).stackable else 1)
    return wanted if frames == 1 else wanted | {"frame_stack": frames}


def unstacked(setup: Setup) -> Setup:
    if "frame_stack" not in setup.env_kwargs:
        return setup
    return dataclasses.replace(setup, env_kwargs={**setup.env_kwargs, "frame_stack": 1})


def built_in_names(env_id: str) -> list[str]:
    spec = game_spec(env_id)
    return list(dict.fromkeys(["random", *spec.players, "ppo", *spec.recipes]))


def notable_arguments(env_id: str, env_kwargs: Mapping[str, Any]) -> list[str]:
    """Those of the game's headline, and any that is not the id's default."""
    defaults: dict[str, Any] = {}
    headline: tuple[str, ...] = ()
    if env_id in gym.registry:  # a stored report may be of any game
        defaults, headline = as_json(Setup.of(env_id).env_kwargs), game_spec(env_id).headline
    arguments = as_json(env_kwargs).items()
    return [f"{key}={value}" for key, value in arguments if key in headline or value != defaults.get(key)]


def describe_play(policy: Policy, setup: Setup) -> str | None:
    """One line on what a model sees and on its arguments, if it has a `description`."""
    description = getattr(policy, "description", None)
    return description and f"{description}; {', '.join(notable_arguments(setup.env_id, setup.env_kwargs))}"


def as_json(arguments: Mapping[str, Any]) -> dict[str, Any]:
    """With lists for tuples and arrays, and Python's numbers for NumPy's."""
    return json.loads(json.dumps(dict(arguments), default=lambda array: array.tolist()))
