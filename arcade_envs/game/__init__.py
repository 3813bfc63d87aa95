"""What a batch of games is, and what a game declares. Nothing here knows of Gymnasium or Pygame."""

from arcade_envs.game.backend import COMMON_FIELDS, NO_LIMIT, Backend, Field, Output, State, tightest
from arcade_envs.game.batch import Game
from arcade_envs.game.batch import _unpickle as _unpickle  # pickles of version 1 look for it here
from arcade_envs.game.spec import GameSpec, Late

__all__ = [
    "COMMON_FIELDS",
    "NO_LIMIT",
    "Backend",
    "Field",
    "Game",
    "GameSpec",
    "Late",
    "Output",
    "State",
    "tightest",
]
