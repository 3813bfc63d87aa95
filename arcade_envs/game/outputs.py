"""The arrays that the steps of a batch fill: new ones, as cheaply as their size allows, or the same ones."""

import math
import weakref
from collections import deque
from collections.abc import Iterator
from functools import partial
from itertools import chain, repeat
from typing import Any

import numpy as np

from arcade_envs.game.backend import Output
from arcade_envs.game.batch import Game

SMALL, ROWS = 2**14, 16
"""Up to this many bytes, a row of a block of so many costs less than an allocation."""
LARGE = 2**20
"""From this many bytes up, `malloc` may ask the system for fresh pages each time, which must be zeroed."""


def new_outputs(game: Game) -> Iterator[Output]:
    """Endless `game.new_output()`. No array shares memory with another that is still alive."""
    *parts, info = game.new_output()
    return map(Output, *map(_empty_like, parts), map(game.info_class, *map(_empty_like, info)))


def copies(array: np.ndarray) -> Iterator[np.ndarray]:
    if array.nbytes > SMALL:
        return map(np.ndarray.copy, repeat(array))
    return chain.from_iterable(map(np.ndarray.copy, repeat(np.stack([array] * ROWS))))


def _empty_like(array: np.ndarray | None) -> Iterator[Any]:
    if array is None:
        return repeat(None)
    if array.nbytes <= SMALL:
        return chain.from_iterable(map(np.empty, repeat((ROWS, *array.shape)), repeat(array.dtype)))
    empty = partial(_recycled, deque(maxlen=1)) if array.nbytes >= LARGE else np.empty
    return map(empty, repeat(array.shape), repeat(array.dtype))


def _recycled(spare: deque[np.ndarray], shape: tuple[int, ...], dtype: np.dtype) -> np.ndarray:
    block = spare.pop() if spare else np.empty(math.prod(shape) * dtype.itemsize, np.uint8)
    # A view holds the last array in its chain of bases. The memoryview ends that chain at `lease`.
    lease = np.frombuffer(block.data, dtype)
    weakref.finalize(lease, spare.append, block)
    return lease.reshape(shape)


def read_only(out: Output) -> Output:
    """Views of the same arrays, through which nobody can spoil them."""
    info = out.info._replace(**{key: locked(values) for key, values in out.info_dict().items()})
    return Output._make([*map(locked, out[:-1]), info])


def locked(array: np.ndarray) -> np.ndarray:
    return np.asarray(array.data.toreadonly())  # unlike a flag, this cannot be switched back
