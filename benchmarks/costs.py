"""What the other faces, the variants, threads, start-up and size cost: the last tables of docs/speed.md.

python -m benchmarks.costs
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
import tracemalloc
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import DummyVecEnv, VecFrameStack

from arcade_envs import ENV_IDS
from arcade_envs.sb3 import GameVecEnv
from benchmarks import timing
from benchmarks.timing import Case, race, random_actions, random_play, short, times

GAMES = "breakout", "minesweeper"
FIRST_STEP = """import time; start = time.perf_counter()
import gymnasium as gym, arcade_envs
env = gym.make("{}", backend="{}"); env.reset(); env.step(0)
print(time.perf_counter() - start)"""


def vec_play(venv: Any) -> Case:
    venv.seed(0)
    venv.reset()
    return Case(venv.num_envs, venv.step, random_actions(venv.action_space.n, venv.num_envs))


@dataclass
class Costs:
    slots: int = 4096
    seconds: float = 0.03
    starts: int = 3
    backend: str = "numba"
    """Of the start-up."""

    def of_each_game(self) -> Iterator[Sequence[str]]:
        for rows in zip(*map(self.of_one_game, GAMES), strict=True):
            yield rows[0][0], *(figure for _, figure in rows)

    def of_one_game(self, game: str) -> Iterator[tuple[str, str]]:
        slots, env_id, quarter = self.slots, ENV_IDS[game], self.slots // 4
        yield (
            "`gym.make`, beside CartPole",
            self.beside(random_play(game, None), random_play("CartPole-v1", None)),
        )
        ours, dummy = GameVecEnv(env_id, quarter), DummyVecEnv([lambda: gym.make(env_id)] * quarter)
        yield (
            f"`GameVecEnv` of {quarter:,}, beside `DummyVecEnv`",
            self.beside(vec_play(ours), vec_play(dummy)),
        )
        step, envs, every = random_play(game, slots), timing.make(game, slots), np.arange(slots)
        yield (
            '`backend="numpy"`, beside the default',
            self.beside(random_play(game, slots, backend="numpy"), step),
        )
        copying = Case(slots, lambda source: envs.copy_slots(source, every), random_actions(slots, slots))
        yield "`copy_slots` of every slot, beside a step", self.beside(copying, step)
        two, one = (random_play(game, 32 * slots, num_threads=count) for count in (2, 1))
        yield f"two threads on {32 * slots:,} slots, beside one", self.beside(two, one, by_the_clock=True)
        yield "peak memory of a slot", f"{self.bytes_a_slot(game):,.0f} B"
        cold, warm = np.median([self.first_steps(env_id) for _ in range(self.starts)], axis=0)
        yield "from the imports to the first step, cold and warm cache", f"{cold:.1f} s, {warm:.1f} s"

    def of_variants(self) -> Iterator[Sequence[str]]:
        walls, breakout = (random_play(game, self.slots) for game in ("walls", "breakout"))
        yield "`walls`, beside `breakout`", self.beside(walls, breakout)
        env_id, few = ENV_IDS["breakout"], max(self.slots // 32, 1)
        ours = GameVecEnv(env_id, few, obs_type="pixels", frame_stack=4)
        wrapped = VecFrameStack(GameVecEnv(env_id, few, obs_type="pixels"), 4)
        yield (
            f"`frame_stack=4` on {few} slots, beside `VecFrameStack`",
            self.beside(vec_play(ours), vec_play(wrapped)),
        )

    def beside(self, case: Case, yardstick: Case, by_the_clock: bool = False) -> str:
        """Median steps a second, and the median ratio. The noisier wall clock gets longer rounds."""
        method = (10 * self.seconds, time.perf_counter) if by_the_clock else (self.seconds, time.process_time)
        own, other = race([case, yardstick], *method).T
        return f"{short(np.median(own))}, {times(np.median(own / other))}"

    def bytes_a_slot(self, game: str) -> float:
        slots = 10 * self.slots
        tracemalloc.start()
        envs = timing.make(game, slots)
        _held = [envs.step(np.ones(slots, int)) for _ in range(2)]
        _, peak = tracemalloc.get_traced_memory()
        tracemalloc.stop()
        return peak / slots

    def first_steps(self, env_id: str) -> list[float]:
        command = [sys.executable, "-c", FIRST_STEP.format(env_id, self.backend)]
        with tempfile.TemporaryDirectory() as cache:
            variables = os.environ | {"NUMBA_CACHE_DIR": cache}
            return [float(subprocess.check_output(command, env=variables)) for _ in ("cold", "warm")]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--quick", **timing.QUICK)
    costs = Costs(slots=8, seconds=0, starts=1, backend="numpy") if parser.parse_args().quick else Costs()
    timing.print_table(("work", "Breakout", "Minesweeper"), costs.of_each_game())
    timing.print_table(("work", "measured"), costs.of_variants())


if __name__ == "__main__":
    main()
