"""New arrays in the memory of old ones that nobody holds any more."""

import math
import weakref
from collections import deque
from typing import Any

import numpy as np

LARGE = 2**25
"""From this many bytes up, `malloc` asks the system for fresh pages each time, which it must first zero."""


class Recycler:
    """Keeps at most one spare block."""

    def __init__(self) -> None:
        self._spare: deque[np.ndarray] = deque(maxlen=1)

    def empty(self, shape: tuple[int, ...], dtype: Any) -> np.ndarray:
        """As `np.empty`: the result shares no memory with any array that is still alive."""
        size = math.prod(shape) * np.dtype(dtype).itemsize
        if size < LARGE:
            return np.empty(shape, dtype)
        block = self._spare.pop() if self._spare else None
        if block is None or block.size != size:
            block = np.empty(size, np.uint8)
        # A view holds the last array in its chain of bases. The memoryview ends that chain at `lease`.
        lease = np.frombuffer(block.data, dtype)
        weakref.finalize(lease, self._spare.append, block)
        return lease.reshape(shape)
