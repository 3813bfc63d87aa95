"""Time arcade_envs beside every installed peer, in one run on one core. docs/speed.md explains the method.

python -m benchmarks.speed --python PEER_ENV/bin/python --plot speed.png
"""

import argparse
import json
import os
import platform
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from importlib.util import find_spec
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.loading import load_agent
from benchmarks.timing import BATCH_SIZES, Case, Measurement, best_rates, random_actions, short

BREAKOUT, MINESWEEPER, EXPERT = ENV_IDS["breakout"], ENV_IDS["minesweeper"], ENV_IDS["expert"]
BATCHED: dict[str, tuple[str, dict[str, Any]]] = {
    "Breakout, frame skip 1": (BREAKOUT, {"frameskip": 1}),
    "Breakout, frame skip 4": (BREAKOUT, {}),
    "Breakout pixels": (BREAKOUT, {"obs_type": "pixels"}),
    "Minesweeper beginner": (MINESWEEPER, {}),
    "Minesweeper 10 x 10": (MINESWEEPER, {"rows": 10, "cols": 10}),
    "Minesweeper expert": (EXPERT, {}),
    "CartPole": ("CartPole-v1", {}),
}
GAMES = {"Breakout": BREAKOUT, "Minesweeper": MINESWEEPER}
COMPARISONS = [
    ("Breakout, frame skip 1", "PufferLib, frame skip 1"),
    ("Breakout, frame skip 4", "PufferLib, frame skip 4"),
    ("Breakout pixels", "ale-py"),
    ("Minesweeper 10 x 10", "Jumanji"),
    ("Minesweeper 10 x 10", "EnvPool"),
    ("Minesweeper beginner", "CartPole"),
    *[(f"{game}, gym.make", "CartPole, gym.make") for game in GAMES],
    *[(f"{game}, our VecEnv", f"{game}, DummyVecEnv") for game in GAMES],
    *[(f"{game}, NumPy batch", f"{game}, NumPy alone") for game in GAMES],
    ("Breakout, frame skip 1", "copying Breakout observations"),
    ("Minesweeper beginner", "copying Minesweeper observations"),
    ("Minesweeper expert, solver's moves", "Minesweeper expert"),
]

Rates = dict[str, dict[int, float]]
"""Steps a CPU second, by name and batch size."""


def batched(name: str, env_id: str, batch: int, **arguments: Any) -> Case:
    envs: Any = gym.make_vec(env_id, batch, **arguments)
    envs.reset(seed=0)
    return Case(name, batch, envs.step, random_actions(envs.single_action_space.n, batch))


def single(name: str, env_id: str) -> Case:
    env: Any = gym.make(env_id)
    env.reset(seed=0)

    def step(action: int) -> None:
        _, _, terminated, truncated, _ = env.step(action)
        if terminated or truncated:
            env.reset()

    return Case(f"{name}, gym.make", 1, step, random_actions(env.action_space.n).tolist())


def vec_envs(game: str, batch: int = 1024) -> Iterator[Case]:
    from stable_baselines3.common.vec_env import DummyVecEnv

    from arcade_envs.sb3 import GameVecEnv

    venv: Any
    dummy = DummyVecEnv([lambda: gym.make(GAMES[game])] * batch)
    for name, venv in (("our VecEnv", GameVecEnv(GAMES[game], batch)), ("DummyVecEnv", dummy)):
        venv.reset()
        yield Case(f"{game}, {name}", batch, venv.step, random_actions(venv.action_space.n, batch))


def long_games(batch: int, steps: int = 1024) -> Case:
    """Random play is mostly resets, so also replay the solver, whose games last some 200 moves."""
    recorder, envs = (
        gym.make_vec(EXPERT, batch, obs_type="grid", autoreset_mode="Disabled"),
        gym.make_vec(EXPERT, batch),
    )
    solver, (grids, _) = load_agent("solver", Setup.of(EXPERT)), recorder.reset(seed=0)
    moves, episodes, ended = np.zeros((steps, batch), np.int64), np.arange(batch), np.zeros(batch, bool)
    for actions in moves:  # as the next-step reset will see them
        actions[~ended] = solver(grids[~ended], episodes[~ended])
        terminated = recorder.step(actions)[2]
        grids, _ = recorder.reset(options={"reset_mask": ended})
        episodes, ended = episodes + batch * ended, terminated & ~ended

    def replay(_: None) -> None:
        envs.reset(seed=0)
        for actions in moves:
            envs.step(actions)

    return Case("Minesweeper expert, solver's moves", batch, replay, [None], steps)


def our_cases() -> Iterator[Case]:
    for name, (env_id, arguments) in BATCHED.items():
        yield from (batched(name, env_id, batch, **arguments) for batch in BATCH_SIZES)
    yield single("CartPole", "CartPole-v1")
    for game, env_id in GAMES.items():
        yield single(game, env_id)
        for name, batch in (("alone", 1), ("batch", 4096)):
            yield batched(f"{game}, NumPy {name}", env_id, batch, backend="numpy")
        for batch in BATCH_SIZES[-4:]:
            observations, _ = gym.make_vec(env_id, batch).reset()
            yield Case(f"copying {game} observations", batch, np.copy, [observations] * 64)
        if find_spec("sb3_contrib"):
            yield from vec_envs(game)
    yield from map(long_games, (64, 256))


def time_peers(python: str, seconds: float) -> Iterator[Measurement]:
    command = [python, "-m", "benchmarks.peers", str(seconds)]
    yield from map(json.loads, subprocess.check_output(command, text=True).splitlines())


@contextmanager
def one_core() -> Iterator[None]:
    """Where the system allows it. Peers inherit it, and their helper threads count in CPU time anyway."""
    if sys.platform != "linux":
        yield
        return
    cores = os.sched_getaffinity(0)
    os.sched_setaffinity(0, {min(cores)})
    try:
        yield
    finally:
        os.sched_setaffinity(0, cores)


def table(rates: Rates) -> Iterator[str]:
    def best(name: str) -> tuple[float, int]:
        return max((rate, batch) for batch, rate in rates[name].items())

    yield "| ours | steps per second (batch) | beside | steps per second (batch) | ratio |"
    yield "|---|--:|---|--:|--:|"
    for ours, theirs in COMPARISONS:
        if ours in rates and theirs in rates:
            sides = [f"{name} | {short(best(name)[0])} ({best(name)[1]})" for name in (ours, theirs)]
            ratio = best(ours)[0] / best(theirs)[0]
            yield f"| {' | '.join(sides)} | {ratio:.{2 if ratio < 2 else 1 if ratio < 100 else 0}f}x |"


def plot(rates: Rates, path: Path) -> None:
    from matplotlib.figure import Figure

    panels: dict[str, Sequence[tuple[str, ...]]] = {
        "Breakout": COMPARISONS[:3],
        "Minesweeper": [COMPARISONS[5], (*COMPARISONS[3], "EnvPool"), ("Minesweeper expert",)],
    }
    figure = Figure(figsize=(10, 4.6), layout="constrained")
    for axes, (title, groups) in zip(figure.subplots(1, 2, sharey=True), panels.items(), strict=True):
        for colour, names in enumerate(groups):
            for name, style in zip(names, ("o-", "s--", "^:"), strict=False):
                if name in rates:
                    batches, speeds = zip(*sorted(rates[name].items()), strict=True)
                    axes.loglog(batches, speeds, style, color=f"C{colour}", label=name, markersize=4)
        axes.set(title=title, xlabel="batch size")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.16), ncols=2, frameon=False)
    figure.axes[0].set_ylabel("steps per CPU second")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", action="append", default=[], help="another interpreter that has peers")
    parser.add_argument("--seconds", type=float, default=0.08, help="CPU time of each round")
    parser.add_argument("--plot", type=Path, help="where to draw speed against batch size")
    arguments = parser.parse_args()
    rates: Rates = defaultdict(dict)
    with one_core():
        peers = [time_peers(python, arguments.seconds) for python in [sys.executable, *arguments.python]]
        for measurements in [best_rates(list(our_cases()), arguments.seconds), *peers]:
            for name, batch, rate in measurements:
                rates[name][batch] = max(rate, rates[name].get(batch, 0))
                print(f"{name}, batch {batch}: {short(rate)}", file=sys.stderr)
    print(f"{platform.platform()}, Python {platform.python_version()}", *table(rates), sep="\n")
    if arguments.plot:
        plot(rates, arguments.plot)


if __name__ == "__main__":
    main()
