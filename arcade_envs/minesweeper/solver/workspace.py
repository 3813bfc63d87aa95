"""Each thread keeps the arrays for the board shape it last solved, so that a call allocates nothing."""

import threading

from arcade_envs.minesweeper.solver.ledger import Ledger, new_ledger
from arcade_envs.minesweeper.solver.position import Position, new_position

_last = threading.local()


def workspace(rows: int, cols: int) -> tuple[Position, Ledger]:
    if getattr(_last, "shape", None) != (rows, cols):
        position = new_position(rows, cols)
        _last.arrays = position, new_ledger(len(position.unknown))
        _last.shape = rows, cols
    return _last.arrays
