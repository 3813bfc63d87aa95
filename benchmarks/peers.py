"""Time whichever peers this interpreter has, and print one JSON line a measurement.

`speed.py` runs this under each peer's own Python, so it imports nothing of arcade_envs.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib import import_module
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.timing import BATCH_SIZES, Case, race, random_actions

Named = tuple[str, Case]


def pufferlib() -> Iterator[Named]:
    for name, folder in {"PufferLib 3.0.0": "breakout", "PufferLib, later loop": "breakout_later"}.items():
        if not find_spec(f"pufferlib.ocean.{folder}"):
            continue
        for frameskip in (1, 4):
            for slots in BATCH_SIZES:
                env = import_module(f"pufferlib.ocean.{folder}.breakout").Breakout(slots, frameskip=frameskip)
                env.reset()
                actions = random_actions(3, slots, dtype=np.int32)
                yield f"{name}, frame skip {frameskip}", Case(slots, env.step, actions)


def ale_py() -> Iterator[Named]:
    from ale_py.vector_env import AtariVectorEnv

    for slots in BATCH_SIZES[:3]:  # an emulator gains nothing from more, and each takes a while to start
        env = AtariVectorEnv("breakout", slots, num_threads=1, stack_num=1)
        env.reset(seed=0)
        yield "ale-py", Case(slots, env.step, random_actions(4, slots))


def jumanji() -> Iterator[Named]:
    import jax
    from jumanji import make
    from jumanji.wrappers import AutoResetWrapper, VmapAutoResetWrapper, VmapWrapper

    def stepper(env: Any, slots: int) -> Callable[[Any], object]:
        state, _ = jax.jit(env.reset)(jax.random.split(jax.random.PRNGKey(0), slots))
        compiled = jax.jit(env.step)

        def step(actions: Any) -> object:
            nonlocal state
            state, timestep = compiled(state, actions)
            return jax.block_until_ready(timestep)

        return step

    game = make("Minesweeper-v0")  # 10 x 10 with 10 mines
    for env in (VmapAutoResetWrapper(game), VmapWrapper(AutoResetWrapper(game))):  # the better one counts
        for slots in BATCH_SIZES[2:]:
            actions = list(jax.numpy.asarray(random_actions(10, slots, 2)))
            yield "Jumanji", Case(slots, stepper(env, slots), actions)


def envpool() -> Iterator[Named]:
    from envpool import make_gymnasium

    for slots in BATCH_SIZES[1:]:
        env = make_gymnasium("Minesweeper-v0", num_envs=slots, num_threads=1)
        env.reset()
        yield "EnvPool", Case(slots, env.step, random_actions(10, slots, 2, dtype=np.int32))


def best_rates(named: list[Named], seconds: float) -> list[tuple[str, int, float]]:
    """Each case's name, slots and steps a second in its best round, since noise only slows."""
    rates = race([case for _, case in named], seconds).max(axis=0)
    return [(name, case.steps, rate) for (name, case), rate in zip(named, rates, strict=True)]


if __name__ == "__main__":
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # importing PufferLib leaves a link in the working folder
        installed = [peer for peer in (pufferlib, ale_py, jumanji, envpool) if find_spec(peer.__name__)]
        for measurement in best_rates([case for peer in installed for case in peer()], float(sys.argv[1])):
            print(json.dumps(measurement))
