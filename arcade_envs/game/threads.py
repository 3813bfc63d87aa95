"""Step a batch on several threads.

These are Python's threads, running kernels that release the GIL. Numba's own can hang after a fork.
"""

import functools
import math
import os
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise

import numpy as np

from arcade_envs.game.backend import Output
from arcade_envs.game.batch import Game

MAX_THREADS = 256
SMALLEST_SHARE = 4096
"""In slots. Below it, the Python around a kernel call costs more than the balance gains."""


def step_in_threads(game: Game, actions: np.ndarray, restart: bool, out: Output, num_threads: int) -> None:
    """`game.step`, with each thread, the calling one included, taking shares until none is left."""
    shares = _shares(game.num_slots, num_threads)
    waiting = iter(shares)

    def work() -> None:
        for share in waiting:
            game.select(share).step(actions[share], restart, out.select(share))

    pool = _pool(os.getpid())
    others = [pool.submit(work) for _ in shares[1:num_threads]]
    try:
        work()
    finally:
        wait(others)
    for other in others:
        other.result()


def _shares(num_slots: int, num_threads: int) -> list[slice]:
    """Ever smaller ones, so that the threads finish together even when one core is slower."""
    smallest = min(SMALLEST_SHARE, math.ceil(num_slots / num_threads))
    bounds = [0]
    while (left := num_slots - bounds[-1]) > 0:
        bounds.append(bounds[-1] + max(smallest, left // (2 * num_threads)))
    return [slice(start, stop) for start, stop in pairwise(bounds)]


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool per process, since a forked child inherits its parent's pool but none of the threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="arcade_envs")
