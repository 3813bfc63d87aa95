"""Every layout of a few unknown cells, each as one integer with a bit a cell."""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.position import Position, neighbours, touches

MAX_LAYOUT_CELLS = 62


@inline
def bit_count(bits: int) -> int:
    """The compiler recognises this loop, and emits one instruction."""
    total = 0
    while bits:
        bits &= bits - 1
        total += 1
    return total


@inline
def bits_around(cell: int, cells: np.ndarray, stride: int) -> int:
    """Which of `cells` touch `cell`."""
    bits = 0
    for bit in range(len(cells)):
        bits |= touches(cells[bit], cell, stride) << bit
    return bits


@kernel
def list_layouts(position: Position, cells: np.ndarray, mines: int, layouts: np.ndarray) -> int:
    """Fill `layouts` with the ways to put `mines` into `cells`. Returns their number, or 0 if out of room.

    The clues that touch `cells` must touch no other unknown cell. Each cell in turn doubles the partial
    layouts, and those that can no longer meet a clue are dropped.
    """
    layouts[0], size = 0, 1
    for bit in range(len(cells)):
        if 2 * size > len(layouts):
            return 0
        for i in range(size):
            layouts[size + i] = layouts[i] | 1 << bit
        size = _keep_viable(layouts[: 2 * size], (1 << len(cells)) - 1, mines, bit)
        for clue in neighbours(cells[bit], position.stride):
            if position.opened[clue]:
                touched = bits_around(clue, cells, position.stride)
                size = _keep_viable(layouts[:size], touched, position.need[clue], bit)
    return size


@inline
def _keep_viable(layouts: np.ndarray, touched: int, need: int, last_bit: int) -> int:
    room, kept = bit_count(touched >> last_bit + 1), 0
    for layout in layouts:
        missing = need - bit_count(layout & touched)
        layouts[np.uint64(kept)] = layout
        kept += (missing >= 0) & (missing <= room)
    return kept
