"""Each thread keeps its arrays from one call to the next, so that a call allocates next to nothing."""

import threading

from arcade_envs.minesweeper.solver.bands import Bands
from arcade_envs.minesweeper.solver.ledger import Ledger, new_ledger
from arcade_envs.minesweeper.solver.position import Position, new_position

_kept = threading.local()


def workspace(rows: int, cols: int) -> tuple[Position, Ledger]:
    if getattr(_kept, "shape", None) != (rows, cols):
        position = new_position(rows, cols)
        _kept.arrays = position, new_ledger(len(position.unknown))
        _kept.shape = rows, cols
    return _kept.arrays


def this_threads_bands(number: int, rows: int, cols: int) -> Bands:
    bands = getattr(_kept, "bands", None)
    if bands is None or len(bands.seen) < number or bands.seen.shape[1:] != (rows, cols):
        bands = _kept.bands = Bands(number, rows, cols)
    return bands
