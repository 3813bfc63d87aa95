"""The compiled flood fill: open the cells around an open zero, and around each zero among those.

The flood is most of the cost of a small board's game. Such a board fits in two machine words, where a
whole ring opens at once. Any other board takes a queue, whose time is in proportion to what it opens.
"""

from typing import Any

import numpy as np

from arcade_envs._util.jit import inline, jit, kernel
from arcade_envs.minesweeper.codes import HIDDEN, QUESTION
from arcade_envs.minesweeper.compiled.simd import LANES, copy_where, count_bits, where_equal

Bits = tuple[Any, Any]
"""A bit a cell, in two uint64: the first 64 cells, and the rest."""

_ONE, _WORD = np.uint64(1), np.uint64(LANES)


@inline
def flood(settings: Any, neighbours: np.ndarray, grid: np.ndarray, clues: np.ndarray, zero: int) -> int:
    """Returns how many cells opened."""
    if LANES <= len(grid) < 2 * LANES and settings.cols < LANES:
        return _by_rings(settings, grid, clues, zero)
    return _by_queue(neighbours, grid, clues, zero)


@jit(_nrt=True)  # which it would else take from its caller
def _by_queue(neighbours: np.ndarray, grid: np.ndarray, clues: np.ndarray, zero: int) -> int:
    queue = np.empty(len(grid) + 1, np.uint32)
    queue[0] = zero
    head, tail, opened = 0, 1, 0
    while head < tail:
        for other in neighbours[queue[head]]:
            if grid[other] == HIDDEN or grid[other] == QUESTION:
                grid[other] = clues[other]
                opened += 1
                queue[tail] = other
                tail += clues[other] == 0
        head += 1
    return opened


@kernel
def _by_rings(settings: Any, grid: np.ndarray, clues: np.ndarray, zero: int) -> int:
    hidden, questions, zeros = _cells_of(grid, HIDDEN), _cells_of(grid, QUESTION), _cells_of(clues, 0)
    closed = closed_before = _either(hidden, questions)
    has_left, has_right = (
        (settings.has_left[0], settings.has_left[1]),
        (settings.has_right[0], settings.has_right[1]),
    )
    cols, bit = np.uint64(settings.cols), _ONE << np.uint64(zero % LANES)
    ring = (bit * np.uint64(zero < LANES), bit * np.uint64(zero >= LANES))
    while ring[0] | ring[1]:
        sideways = _either(_earlier(_both(ring, has_left), _ONE), _later(_both(ring, has_right), _ONE))
        wide = _either(ring, sideways)
        opening = _both(closed, _either(wide, _either(_earlier(wide, cols), _later(wide, cols))))
        closed, ring = _without(closed, opening), _both(opening, zeros)
    first, rest = _without(closed_before, closed)
    copy_where(grid, clues, 0, first)
    copy_where(grid, clues, len(grid) - LANES, rest << _overlap(grid) << _ONE)
    return count_bits(first) + count_bits(rest)


@inline
def _cells_of(array: np.ndarray, code: int) -> Bits:
    last = where_equal(array, len(array) - LANES, code)
    return where_equal(array, 0, code), last >> _overlap(array) >> _ONE


@inline
def _overlap(array: np.ndarray) -> Any:
    """The cells that the first and the last 64 share, less one, since a shift by 64 is undefined."""
    return np.uint64(2 * LANES - len(array) - 1)


@inline
def _later(bits: Bits, by: Any) -> Bits:
    return bits[0] << by, bits[1] << by | bits[0] >> (_WORD - by)


@inline
def _earlier(bits: Bits, by: Any) -> Bits:
    return bits[0] >> by | bits[1] << (_WORD - by), bits[1] >> by


@inline
def _either(one: Bits, other: Bits) -> Bits:
    return one[0] | other[0], one[1] | other[1]


@inline
def _both(one: Bits, other: Bits) -> Bits:
    return one[0] & other[0], one[1] & other[1]


@inline
def _without(one: Bits, other: Bits) -> Bits:
    return one[0] & ~other[0], one[1] & ~other[1]
