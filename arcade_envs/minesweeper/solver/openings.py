"""The first click, as `row * cols + col`."""

import functools
import itertools
import math

import numpy as np

from arcade_envs.minesweeper.solver.endgame import DEEP_LIMITS
from arcade_envs.minesweeper.solver.game_tree import search, this_threads_tree
from arcade_envs.minesweeper.solver.layouts import MAX_LAYOUT_CELLS
from arcade_envs.minesweeper.solver.position import cell_at


def opening(rows: int, cols: int, first_click: str) -> int:
    """A corner is the likeliest zero. Where a zero is promised, a cell further in opens more."""
    if first_click != "zero":
        return 0
    inset = 3 if rows * cols >= 400 else 2
    return min(inset, (rows - 1) // 2) * cols + min(inset, (cols - 1) // 2)


@functools.cache
def deep_opening(rows: int, cols: int, first_click: str, mines: int) -> int:
    """The click from which perfect play wins most often, or else the usual one if that cannot be searched."""
    usual = opening(rows, cols, first_click)
    if rows * cols > MAX_LAYOUT_CELLS:
        return usual
    chances = {}
    for row, col in itertools.product(range((rows + 1) // 2), range((cols + 1) // 2)):
        if rows != cols or row <= col:  # every other cell is a mirror image of one of these
            chance = _perfect_chance(rows, cols, mines, row, col, spared=int(first_click == "zero"))
            if chance is None:
                return usual
            chances[row * cols + col] = chance
    return max(chances, key=lambda cell: (chances[cell], cell == usual))


def _perfect_chance(rows: int, cols: int, mines: int, row: int, col: int, spared: int) -> float | None:
    """Over the layouts with no mine within `spared` cells of the click. None if the search gives up.

    Under the rule "any", every first click is equally likely to be a mine, so the best one is that of "safe".
    """
    places = list(itertools.product(range(rows), range(cols)))
    bits = [1 << bit for bit, (y, x) in enumerate(places) if max(abs(y - row), abs(x - col)) > spared]
    (most_layouts, work), size = DEEP_LIMITS, math.comb(len(bits), mines)
    if size > most_layouts:
        return None
    if size == 0:
        return 0.0
    tree, cells = this_threads_tree(), np.array([cell_at(*place, cols + 2) for place in places], np.int32)
    tree.layouts[:size] = list(map(sum, itertools.combinations(bits, mines)))
    return search(tree, size, cells, cols + 2, work) / size or None
