"""Step a batch on several threads.

These are Python's threads, running kernels that release the GIL. Numba's own can hang after a fork.
"""

import functools
import os
from concurrent.futures import ThreadPoolExecutor, wait
from itertools import pairwise

import numpy as np

from arcade_envs.game import Game, Output

MAX_THREADS = 256


def step_in_threads(game: Game, actions: np.ndarray, restart: bool, out: Output, num_threads: int) -> None:
    """`game.step`, with an equal share of the slots for each thread, the calling one included."""
    bounds = [game.num_slots * share // num_threads for share in range(num_threads + 1)]
    own, *others = (slice(start, stop) for start, stop in pairwise(bounds) if start < stop)
    pool = _pool(os.getpid())
    running = [
        pool.submit(game.select(part).step, actions[part], restart, out.select(part)) for part in others
    ]
    try:
        game.select(own).step(actions[own], restart, out.select(own))
    finally:
        wait(running)
    for share in running:
        share.result()


@functools.cache
def _pool(process_id: int) -> ThreadPoolExecutor:
    """One pool a process, since a forked child inherits its parent's pool but none of the threads."""
    return ThreadPoolExecutor(MAX_THREADS, thread_name_prefix="arcade_envs")
