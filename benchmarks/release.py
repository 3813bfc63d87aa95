"""This checkout's speed as a ratio to another's, such as the last release. The two take turns on one core.

git worktree add ../release 822da0f
python -m benchmarks.release ../release
"""

import argparse
import functools
import os
import re
import subprocess
import sys
import time
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks.timing import Case, random_actions, short

HERE = Path(__file__).parents[1]
ROUNDS, SECONDS = 30, 0.03
WORK: dict[str, tuple[str, int | None, dict[str, Any]]] = {
    "Breakout, 4,096 slots": ("breakout", 4096, {}),
    "Breakout, 4,096 slots, frame skip 1": ("breakout", 4096, {"frameskip": 1}),
    "Breakout, 16 slots": ("breakout", 16, {}),
    "Breakout, gym.make": ("breakout", None, {}),
    "Breakout pixels, 512 slots": ("breakout", 512, {"obs_type": "pixels"}),
    "Breakout in NumPy, 4,096 slots": ("breakout", 4096, {"backend": "numpy"}),
    "Breakout pixels in NumPy, 512 slots": ("breakout", 512, {"backend": "numpy", "obs_type": "pixels"}),
    "Minesweeper, 4,096 slots": ("minesweeper", 4096, {}),
    "Minesweeper, 16 slots": ("minesweeper", 16, {}),
    "Minesweeper, gym.make": ("minesweeper", None, {}),
    "Minesweeper expert, 512 slots": ("expert", 512, {}),
}
"""An id's short name, the size of the batch or None for a single environment, and the arguments."""


def case(name: str) -> Case:
    import gymnasium as gym

    import arcade_envs

    game, slots, arguments = WORK[name]
    if slots is None:
        env: Any = gym.make(arcade_envs.ENV_IDS[game], **arguments)
        env.reset(seed=0)

        def step(action: int) -> None:
            _, _, terminated, truncated, _ = env.step(action)
            if terminated or truncated:
                env.reset()

        return Case(name, 1, step, random_actions(env.action_space.n).tolist())
    envs: Any = gym.make_vec(arcade_envs.ENV_IDS[game], slots, **arguments)
    envs.reset(seed=0)
    return Case(name, slots, envs.step, random_actions(envs.single_action_space.n, slots))


def serve(checkout: str) -> None:
    """Time one round of each case that is named on standard input."""
    sys.path.insert(0, checkout)
    known = functools.cache(case)
    for line in sys.stdin:
        print(known(line.strip()).steps_a_second(SECONDS, time.process_time), flush=True)


def ask(process: Any, name: str) -> float:
    print(name, file=process.stdin, flush=True)
    return float(process.stdout.readline())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("other", type=Path, help="another checkout")
    parser.add_argument("--only", default="", help="time only the work whose name matches this pattern")
    arguments = parser.parse_args()
    other = arguments.other.resolve()
    if not (other / "arcade_envs").is_dir():
        parser.error(f"{other} is no checkout of arcade_envs")
    if hasattr(os, "sched_setaffinity"):
        os.sched_setaffinity(0, {min(os.sched_getaffinity(0))})
    command = [sys.executable, "-c", "import sys, benchmarks.release as b; b.serve(sys.argv[1])"]
    pipes: Any = {"stdin": subprocess.PIPE, "stdout": subprocess.PIPE, "text": True, "cwd": HERE}
    with (
        subprocess.Popen([*command, HERE], **pipes) as ours,
        subprocess.Popen([*command, other], **pipes) as theirs,
    ):
        print("| work | steps per second | the other | median ratio (quartiles) |\n|---|--:|--:|--:|")
        for name in filter(re.compile(arguments.only).search, WORK):
            rates = np.array([(ask(ours, name), ask(theirs, name)) for _ in range(5 + ROUNDS)])[5:]
            low, middle, high = np.percentile(rates[:, 0] / rates[:, 1], [25, 50, 75])
            medians = " | ".join(map(short, np.median(rates, axis=0)))
            print(f"| {name} | {medians} | {middle:.2f}x ({low:.2f} to {high:.2f}) |")


if __name__ == "__main__":
    main()
