"""The arrays that both back ends work on. Cells are numbered row by row."""

import functools
from typing import Any, NamedTuple

import numpy as np

from arcade_envs.game import COMMON_FIELDS, tasks
from arcade_envs.minesweeper.options import REWARDS

MINE = 16

SLOT = np.dtype(
    [
        *COMMON_FIELDS,
        ("safe_left", np.int32),  # safe cells still to open
        ("flags", np.int32),
        ("mines", np.int32),
        ("next_mines", np.int32),
        ("laid", np.bool_),  # whether the mines are in place, which they are from the first reveal
        ("lost", np.bool_),
        ("by_task", np.bool_),  # whether the task orders the cells for the mines, or else the slot's stream
        ("in_output", np.bool_),
        *tasks.SLOT_FIELDS,
    ],
    align=True,
)

SETTINGS = np.dtype(
    [
        ("step_limit", np.int64),
        *[(name, np.float64) for name in REWARDS],
        ("cols", np.int64),
        ("spare_first", np.bool_),  # no mine under the first click
        ("spare_neighbours", np.bool_),  # nor around it
        ("keeps_output", np.bool_),
    ],
    align=True,
)


class Arrays(NamedTuple):
    settings: np.ndarray  # one SETTINGS record
    neighbours: np.ndarray  # uint32 (cells, 8), from `neighbour_table`
    sides: np.ndarray  # int8 (2, cells): whether a cell has a neighbour on its left, and on its right
    slots: np.ndarray  # one SLOT record per game
    grids: np.ndarray  # int8 (slots, cells): what the player sees, in the numbers of `codes.py`
    clues: np.ndarray  # int8 (slots, cells): the mines around a safe cell, and MINE for a mine


class Info(NamedTuple):
    action_mask: np.ndarray
    is_success: np.ndarray
    mines: np.ndarray
    task: Any = None


@functools.lru_cache(maxsize=8)
def neighbour_table(rows: int, cols: int) -> np.ndarray:
    """The eight neighbours of each cell. One that is off the board is replaced by the cell itself.

    That spares every loop its tests for the edge: a cell is already open when it opens its neighbours,
    and a mine gets no number.
    """
    cells = np.arange(rows * cols, dtype=np.uint32).reshape(rows, cols)
    padded = np.pad(cells.astype(np.int32), 1, constant_values=-1)
    shifted = [padded[r : r + rows, c : c + cols] for r in range(3) for c in range(3) if (r, c) != (1, 1)]
    return np.stack(
        [np.where(other < 0, cells, other.astype(np.uint32)).ravel() for other in shifted], axis=1
    )
