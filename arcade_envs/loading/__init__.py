"""From the name of an agent to a policy."""

import importlib

import gymnasium as gym

from arcade_envs.agent import Factory, Policy, Setup
from arcade_envs.loading.imports import import_callable
from arcade_envs.loading.random_play import play_at_random

__all__ = ["load_agent"]


def load_agent(name: str, setup: Setup) -> Policy:
    """The policy of a built-in player, a Stable-Baselines3 `.zip`, or a `module:name` or `file.py:name`."""
    if name.lower().endswith(".zip"):
        from arcade_envs.loading.sb3_model import load_model

        return load_model(name, setup)
    factory = import_callable(name) if ":" in name else _built_in(name, setup.env_id)
    return checked_policy(factory(setup), name)


def checked_policy(policy: Policy, name: str) -> Policy:
    if not callable(policy) or not isinstance(getattr(policy, "obs_type", None), str):
        raise TypeError(
            f"{name} must return a policy, which is callable and has an obs_type such as 'grid' or 'state'"
        )
    return policy


def _built_in(name: str, env_id: str) -> Factory:
    if name == "random":  # which needs no Numba, unlike a game's own players
        return play_at_random
    players = _players_of(env_id)
    if name not in players:
        raise ValueError(
            f"unknown agent {name!r}; allowed for {env_id}: {', '.join(['random', *players])}, "
            "a Stable-Baselines3 .zip, module:name or file.py:name"
        )
    return players[name]


def _players_of(env_id: str) -> dict[str, Factory]:
    game_package = str(gym.spec(env_id).entry_point).rpartition(".")[0]
    module = importlib.import_module(f"{game_package}.players")
    return {name: getattr(module, name) for name in module.__all__}
