"""Threads, start-up, memory and growth with size: the second table of docs/speed.md.

python -m benchmarks.scaling
"""

import os
import statistics
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator

import gymnasium as gym
import numpy as np

from benchmarks.speed import BREAKOUT, GAMES, MINESWEEPER, batched
from benchmarks.timing import Case, race

SECONDS = 0.3
THREADED_BATCH = 131_072
Row = tuple[str, str]

IMPORT = "import gymnasium; start = now(); import arcade_envs; print(now() - start)"
FIRST_STEP = """start = now()
import gymnasium as gym, arcade_envs
env = gym.make("{}"); env.reset(); env.step(0)
print(now() - start)"""
MILLION = f"""import gymnasium as gym, numpy as np, arcade_envs
envs = gym.make_vec("{BREAKOUT}", 10**6); result = envs.reset()
for _ in range(5): result = envs.step(np.ones(10**6, int))
print(open("/proc/self/status").read().split("VmHWM:")[1].split()[0])"""


def in_new_process(script: str, **variables: str) -> float:
    command = [sys.executable, "-c", f"from time import perf_counter as now\n{script}"]
    return float(subprocess.check_output(command, env={**os.environ, **variables}))


def threads() -> Iterator[Row]:
    for game, env_id in GAMES.items():
        cases = [batched(game, env_id, THREADED_BATCH, num_threads=count) for count in (1, 2)]
        # The clock is far noisier than CPU time, so this takes more rounds, and compares within each.
        one, two = np.vstack([race(cases, SECONDS, time.perf_counter) for _ in range(8)]).T
        low, middle, high = np.percentile(two / one, [25, 50, 75])
        what = f"{game}, {THREADED_BATCH:,} slots, two threads against one by the clock (quartiles)"
        yield what, f"{middle:.2f}x ({low:.2f} to {high:.2f})"


def start_up() -> Iterator[Row]:
    added = statistics.median(in_new_process(IMPORT) for _ in range(5))
    yield "`import arcade_envs` after Gymnasium", f"{added * 1e3:.1f} ms"
    for game, env_id in GAMES.items():
        cold: list[float] = []
        warm: list[float] = []
        for _ in range(5):
            with tempfile.TemporaryDirectory() as cache:
                for times in (cold, warm):
                    times.append(in_new_process(FIRST_STEP.format(env_id), NUMBA_CACHE_DIR=cache))
        figures = f"{statistics.median(cold):.1f} s, {statistics.median(warm):.2f} s"
        yield f"{game}, from the imports to the first step, on a cold and a warm cache", figures


def bytes_a_slot(env_id: str, batch: int) -> float:
    tracemalloc.start()
    envs = gym.make_vec(env_id, batch)
    _held = envs.reset(), envs.step(np.ones(batch, int))
    _, peak = tracemalloc.get_traced_memory()
    tracemalloc.stop()
    return peak / batch


def batch_size() -> Iterator[Row]:
    for game, env_id in GAMES.items():
        rates = np.median(race([batched(game, env_id, batch) for batch in (4096, 40_960)], SECONDS), axis=0)
        times = [f"{1e9 / rate:.0f} ns" for rate in rates]
        yield f"{game}, time per step and slot, at 4,096 and 40,960 slots", ", ".join(times)
        sizes = [f"{bytes_a_slot(env_id, batch):,.0f} B" for batch in (4096, 40_960)]
        yield f"{game}, peak memory per slot, at the same", ", ".join(sizes)
    if sys.platform == "linux":
        yield (
            "A million Breakout slots, the whole process at its peak",
            f"{in_new_process(MILLION) * 1024 / 1e6:.0f} MB",
        )


def whole_flood(side: int) -> Case:
    env = gym.make(MINESWEEPER, rows=side, cols=side, mines=0, obs_type="grid")
    return Case("flood", 1, lambda cell: (env.reset(), env.step(cell)), [0], side * side)


def flood() -> Iterator[Row]:
    rates = np.median(race([whole_flood(side) for side in (100, 316, 1000)], SECONDS), axis=0)
    figures = [f"{1e9 / rate:.1f} ns" for rate in rates]
    yield "A flood over a whole board of side 100, 316 and 1000, time per cell", ", ".join(figures)


if __name__ == "__main__":
    print("| what | measured |\n|---|--:|")
    for measure in (threads, start_up, batch_size, flood):
        for row in measure():
            print("| {} | {} |".format(*row), flush=True)
