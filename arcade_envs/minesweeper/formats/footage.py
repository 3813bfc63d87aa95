"""A game that was played in another program, by that program's rules."""

from typing import NamedTuple

import numpy as np


class Click(NamedTuple):
    seconds: float
    cell: int
    """Cells are numbered row by row."""
    changes: dict[int, int]
    """The new code of each cell that the click changed."""


class Footage(NamedTuple):
    board: np.ndarray
    player: str
    clicks: list[Click]
    """Those that changed something."""
    click_count: int
    """All of them. A chord with two buttons is one."""
    date: float | None = None
    """When the game began, in seconds since 1970."""
