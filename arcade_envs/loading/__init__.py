"""From the name of an agent to a policy."""

import pkgutil
from pathlib import Path

from arcade_envs.agent import Policy, Setup
from arcade_envs.loading.conditions import built_in_names, describe_play, recorded_settings
from arcade_envs.loading.imports import import_callable
from arcade_envs.loading.random_play import RandomAction
from arcade_envs.registry import game_spec

__all__ = ["describe_play", "load_agent", "recorded_settings"]

_LOAD_BASELINE = "arcade_envs.baselines:load"  # by name, since the baselines are built on this package


def load_agent(name: str, setup: Setup) -> Policy:
    """The policy of a player, a recipe, a run's folder, a Stable-Baselines3 `.zip` or a `module:name`."""
    spec, is_folder = game_spec(setup.env_id), Path(name).expanduser().is_dir()
    if name in spec.players:
        return checked_policy(spec.players[name].load()(setup), name)
    if name == "random":
        return RandomAction(setup)
    if name in built_in_names(setup.env_id) or is_folder or name.endswith(".safetensors"):
        return pkgutil.resolve_name(_LOAD_BASELINE)(setup, name)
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
