"""The ids, and the way from an id to its game."""

import importlib
import pkgutil
from typing import TYPE_CHECKING, Any

import gymnasium as gym

if TYPE_CHECKING:
    from arcade_envs.game import GameSpec

ENV_IDS: dict[str, str] = {}
"""Every id, under the short name that the command line takes for it."""
_ALIASES = {"beginner": "minesweeper"}


def register(short_name: str, env_id: str, env: str, vector_env: str, **arguments: Any) -> None:
    """Add an id. `env` and `vector_env` are the `module:name` of a `GameEnv` and a `GameVectorEnv`."""
    gym.register(env_id, entry_point=env, vector_entry_point=vector_env, kwargs=arguments)
    ENV_IDS[short_name] = env_id


def find_id(name: str) -> str:
    """The id of a short name or an id. As in Gymnasium, `module:name` first imports a module."""
    module, _, name = name.rpartition(":")
    if module:
        importlib.import_module(module)
    env_id = ENV_IDS.get(name) or ENV_IDS.get(_ALIASES.get(name.lower(), name.lower()), name)
    if env_id not in ENV_IDS.values():
        allowed = ", ".join([*ENV_IDS, *ENV_IDS.values()])
        raise ValueError(f"unknown environment {name!r}; allowed: {allowed}")
    return env_id


def game_spec(env_id: str) -> "GameSpec":
    """What the game behind an id offers."""
    return pkgutil.resolve_name(str(gym.spec(env_id).entry_point)).game_class.spec
