"""Minesweeper: the game, its exact solver, and readers for the files that players exchange."""

import importlib
from typing import TYPE_CHECKING, Any

if TYPE_CHECKING:
    from arcade_envs.minesweeper.formats import read_board, read_position
    from arcade_envs.minesweeper.solver import TooTangledError, best_move, mine_probabilities, sample_boards

__all__ = [
    "TooTangledError",
    "best_move",
    "mine_probabilities",
    "read_board",
    "read_position",
    "sample_boards",
]


def __getattr__(name: str) -> Any:
    # On demand, because the solver brings in Numba and the NumPy back end should not.
    if name not in __all__:
        raise AttributeError(f"module {__name__!r} has no attribute {name!r}")
    home = "formats" if name.startswith("read_") else "solver"
    return getattr(importlib.import_module(f"{__name__}.{home}"), name)
