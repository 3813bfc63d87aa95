"""Time whichever peers this interpreter has, and print one JSON line a measurement.

`speed.py` runs this under each peer's own Python, so it imports nothing of arcade_envs.
"""

import json
import os
import sys
import tempfile
from collections.abc import Callable, Iterator
from importlib.util import find_spec
from typing import Any

import numpy as np

from benchmarks.timing import BATCH_SIZES, Case, best_rates, random_actions


def pufferlib() -> Iterator[Case]:
    from pufferlib.ocean.breakout.breakout import Breakout

    for frameskip in (1, 4):
        for batch in BATCH_SIZES:
            env = Breakout(num_envs=batch, frameskip=frameskip)
            env.reset()
            actions = random_actions(3, batch, dtype=np.int32)
            yield Case(f"PufferLib, frame skip {frameskip}", batch, env.step, actions)


def ale_py() -> Iterator[Case]:
    from ale_py.vector_env import AtariVectorEnv

    for batch in BATCH_SIZES[:3]:  # an emulator gains nothing from more, and each takes a while to start
        env = AtariVectorEnv("breakout", batch, num_threads=1, stack_num=1)
        env.reset(seed=0)
        yield Case("ale-py", batch, env.step, random_actions(4, batch))


def jumanji() -> Iterator[Case]:
    import jax
    from jumanji import make
    from jumanji.wrappers import AutoResetWrapper, VmapAutoResetWrapper, VmapWrapper

    def stepper(env: Any, batch: int) -> Callable[[Any], object]:
        state, _ = jax.jit(env.reset)(jax.random.split(jax.random.PRNGKey(0), batch))
        compiled = jax.jit(env.step)

        def step(actions: Any) -> object:
            nonlocal state
            state, timestep = compiled(state, actions)
            return jax.block_until_ready(timestep)

        return step

    game = make("Minesweeper-v0")  # 10 x 10 with 10 mines
    for env in (VmapAutoResetWrapper(game), VmapWrapper(AutoResetWrapper(game))):  # the better one counts
        for batch in (64, 256, 1024, 4096):
            actions = list(jax.numpy.asarray(random_actions(10, batch, 2)))
            yield Case("Jumanji", batch, stepper(env, batch), actions)


def envpool() -> Iterator[Case]:
    from envpool import make_gymnasium

    for batch in (16, 256, 1024, 4096):
        env = make_gymnasium("Minesweeper-v0", num_envs=batch, num_threads=1)
        env.reset()
        yield Case("EnvPool", batch, env.step, random_actions(10, batch, 2, dtype=np.int32))


def main(seconds: float) -> None:
    with tempfile.TemporaryDirectory() as scratch:
        os.chdir(scratch)  # importing PufferLib leaves a link in the working folder
        installed = [peer for peer in (pufferlib, ale_py, jumanji, envpool) if find_spec(peer.__name__)]
        cases = [case for peer in installed for case in peer()]
        for measurement in best_rates(cases, seconds):
            print(json.dumps(measurement), flush=True)


if __name__ == "__main__":
    main(float(sys.argv[1]))
