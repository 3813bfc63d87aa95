"""From the name of an agent to a policy."""

import pkgutil
from pathlib import Path

from arcade_envs.agent import Policy, Setup
from arcade_envs.loading.conditions import (
    arguments_for,
    built_in_names,
    describe_play,
    make_setup,
    recorded_settings,
    unstacked,
)
from arcade_envs.loading.imports import import_callable
from arcade_envs.loading.random_play import RandomAction
from arcade_envs.registry import game_spec

__all__ = ["arguments_for", "describe_play", "load_agent", "make_setup", "recorded_settings"]

_LOAD_BASELINE = "arcade_envs.baselines:load"  # by name, since the baselines are built on this package


def load_agent(name: str, setup: Setup) -> Policy:
    """The policy of a player, a recipe, a run's folder, a Stable-Baselines3 `.zip` or a `module:name`."""
    spec, is_folder = game_spec(setup.env_id), Path(name).expanduser().is_dir()
    if name in spec.players:
        return checked_policy(spec.players[name].load()(unstacked(setup)), name)
    if name == "random":
        return RandomAction(setup)
    if name in built_in_names(setup.env_id) or is_folder or name.endswith(".safetensors"):
        policy = pkgutil.resolve_name(_LOAD_BASELINE)(unstacked(setup), name)
        policy.frame_stack = 1  # a recipe stacks its own frames
        return policy
    if name.lower().endswith(".zip"):
        from arcade_envs.loading.sb3_model import load_model

        return load_model(name, setup)
    if ":" in name:
        return checked_policy(import_callable(name)(setup), name)
    raise ValueError(
        f"unknown agent {name!r}; allowed for {setup.env_id}: {', '.join(built_in_names(setup.env_id))}, "
        "a run's folder, a Stable-Baselines3 .zip, module:name or file.py:name"
    )


def checked_policy(policy: Policy, name: str) -> Policy:
    if not callable(policy) or not isinstance(getattr(policy, "obs_type", None), str):
        raise TypeError(
            f"{name} must return a policy, which is callable and has an obs_type such as 'grid' or 'state'"
        )
    return policy
