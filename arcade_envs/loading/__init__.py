"""From the name of an agent to a policy."""

from arcade_envs.agent import Factory, Policy, Setup
from arcade_envs.loading.imports import import_callable
from arcade_envs.loading.random_play import RandomAction
from arcade_envs.registry import game_spec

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
    players = game_spec(env_id).players
    if name in players:
        return players[name].load()
    if name == "random":
        return RandomAction
    raise ValueError(
        f"unknown agent {name!r}; allowed for {env_id}: {', '.join(dict.fromkeys(['random', *players]))}, "
        "a Stable-Baselines3 .zip, module:name or file.py:name"
    )
