"""What tasks, frame stacks and copies cost, each beside its yardstick: python -m benchmarks.studies"""

from typing import Any

import gymnasium as gym
import numpy as np
from stable_baselines3.common.vec_env import VecFrameStack

from arcade_envs import ENV_IDS
from arcade_envs.sb3 import GameVecEnv
from benchmarks.timing import Case, race, random_actions, short

SLOTS, PIXEL_SLOTS = 4096, 128


def stepping(name: str, game: str, **arguments: Any) -> Case:
    envs: Any = gym.make_vec(ENV_IDS[game], SLOTS, **arguments)
    envs.reset(seed=0)
    return Case(name, SLOTS, envs.step, random_actions(envs.single_action_space.n, SLOTS))


def copying(game: str) -> Case:
    envs: Any = gym.make_vec(ENV_IDS[game], SLOTS)
    envs.reset(seed=0)
    every = np.arange(SLOTS)
    name = f"`copy_slots` of all of `{game}`"
    return Case(name, SLOTS, lambda source: envs.copy_slots(source, every), random_actions(SLOTS, SLOTS))


def stacking(name: str, ours: bool) -> Case:
    venv: Any = GameVecEnv(ENV_IDS["breakout"], PIXEL_SLOTS, obs_type="pixels", frame_stack=4 if ours else 1)
    venv = venv if ours else VecFrameStack(venv, 4)
    venv.seed(0)
    venv.reset()
    return Case(name, PIXEL_SLOTS, venv.step, random_actions(4, PIXEL_SLOTS))


def main() -> None:
    breakout, minesweeper = stepping("`breakout`", "breakout"), stepping("`minesweeper`", "minesweeper")
    mixed = {"num_tasks": 1000, "mines": 5 + np.arange(SLOTS) % 11}
    print("| work | slots per second | beside | median ratio |\n|---|--:|---|--:|")
    for case, yardstick in [
        (stepping("`walls`", "walls"), breakout),
        (stepping('`walls` with `wall="classic"`', "walls", wall="classic"), breakout),
        (stepping("`minesweeper` with 1,000 tasks and 5 to 15 mines", "minesweeper", **mixed), minesweeper),
        (stacking("`frame_stack=4`", True), stacking("`VecFrameStack`", False)),
        (copying("breakout"), breakout),
        (copying("minesweeper"), minesweeper),
    ]:
        rates = race([case, yardstick], 0.03)
        ratio = np.median(rates[:, 0] / rates[:, 1])
        print(
            f"| {case.name} | {short(np.median(rates[:, 0]))} | a step of {yardstick.name} | {ratio:.2f}x |"
        )


if __name__ == "__main__":
    main()
