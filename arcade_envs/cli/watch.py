"""`arcade-envs watch`: an agent or a solver plays, in a window or into a video."""

import argparse
import contextlib
import itertools
import math
import secrets
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np
import pygame

from arcade_envs._util import checks
from arcade_envs._util.files import check_outputs
from arcade_envs._util.words import counted, printable
from arcade_envs.agent import Policy
from arcade_envs.bench.entrants import Agent, Program, describe, explain, files_of
from arcade_envs.bench.job import game_arguments
from arcade_envs.bench.outcomes import FaultError
from arcade_envs.cli.bench import PLAYER_FLAGS
from arcade_envs.cli.environment import add_environment_arguments
from arcade_envs.display.drawing import to_array
from arcade_envs.display.video import VideoFile
from arcade_envs.display.window import Window, asks_to_quit, require_screen
from arcade_envs.loading import arguments_for, describe_play, make_setup
from arcade_envs.replay import Recorder

_VIDEO_SECONDS = 60.0
_ENDING_SECONDS = 1.5  # for which the last frame of a game stays
_MOST_FPS = 60


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment_arguments(parser)
    add = parser.add_argument
    choose = parser.add_mutually_exclusive_group().add_argument
    for flag, (kind, metavar, meaning) in PLAYER_FLAGS.items():
        choose(flag, dest="entrant", type=kind, default=Agent("random"), metavar=metavar, help=meaning)
    add("--out", type=Path, metavar="FILE", help="write a .gif or an .mp4, instead of opening a window")
    add("--record", type=Path, metavar="FOLDER", help="keep a replay of every game there")
    add("--seed", type=int, metavar="S", help="watch the same games every time")
    add("--episodes", type=int, metavar="N", help="stop after N games (default: 1 in a file, else no limit)")
    add(
        "--seconds",
        type=float,
        metavar="T",
        help=f"stop after showing T seconds (default: {_VIDEO_SECONDS:g} in a file, else no limit)",
    )
    add("--speed", type=float, default=1.0, metavar="X", help="play X times as fast (default: 1)")


def run(arguments: argparse.Namespace) -> None:
    speed = checks.real_number("--speed", arguments.speed, 0.1, 1000)
    seed = secrets.randbelow(10**6) if arguments.seed is None else checks.seed(arguments.seed)
    episodes, seconds = (1, _VIDEO_SECONDS) if arguments.out else (math.inf, None)
    if arguments.episodes is not None:
        episodes = checks.whole_number("--episodes", arguments.episodes, 1, math.inf)
    if arguments.seconds is not None:
        seconds = checks.real_number("--seconds", arguments.seconds, 0.01, 10**9)
    video = VideoFile(arguments.out) if arguments.out else None
    if video is None:
        require_screen("Without one, add `--out game.gif` or `--out game.mp4` to get a video.")

    entrant, name = arguments.entrant, printable(describe(arguments.entrant))
    settings = game_arguments(arguments.env, dict(arguments.settings), [entrant])
    agent_seed = int(np.random.SeedSequence(seed).generate_state(1)[0])
    with contextlib.ExitStack() as stack:
        policy = entrant.load(setup := make_setup(arguments.env, agent_seed, settings))
        if isinstance(entrant, Program):
            stack.callback(policy.close)
        if video:
            check_outputs([video.path], files_of(entrant, policy))
        if description := describe_play(policy, setup):
            print(printable(description))
        settings = {"backend": "numpy", **arguments_for(policy, arguments.env, settings), "render_mode": None}
        env = gym.make(arguments.env, **settings)
        if arguments.record:
            ticks = itertools.count(0, 1 / env.metadata["render_fps"])
            env = Recorder(env, arguments.record, player=name, clock=ticks.__next__)
        stack.enter_context(env)

        steps_a_second = env.metadata["render_fps"] * speed
        stride = math.ceil(steps_a_second / _MOST_FPS)
        fps = steps_a_second / stride
        print(f"{name} plays {arguments.env} with --seed {seed}", flush=True)
        frames = _frames(env, policy, seed, episodes, stride, ending=math.ceil(_ENDING_SECONDS * fps))
        shown = itertools.islice(frames, None if seconds is None else math.ceil(seconds * fps))
        if video is None:
            _show(shown, fps, f"{arguments.env}: {name}")
        else:
            video.write((to_array(viewer.draw()) for viewer in shown), fps)
            cut = "" if next(frames, None) is None else f", cut at {seconds:g} seconds; --seconds allows more"
            print(f"Wrote {video.path}{cut}")


def _frames(
    env: gym.Env, policy: Policy, seed: int, episodes: float, stride: int, ending: int
) -> Iterator[Any]:
    """The game's viewer, whenever it is due to draw: every `stride` steps, and `ending` times at an end."""
    unwrapped: Any = env.unwrapped
    viewer = unwrapped.game.spec.viewer.load().Viewer(unwrapped.game)
    for episode in itertools.takewhile(lambda number: number < episodes, itertools.count()):
        observation, info = env.reset(seed=seed if episode == 0 else None)
        steps, total, terminated, truncated = 0, 0.0, False, False
        while not (terminated or truncated):
            # Asking first keeps the window from opening, and hanging, while an agent compiles.
            action = _ask(policy, observation, episode, unwrapped.game.num_actions)
            if steps % stride == 0:
                yield viewer
            observation, reward, terminated, truncated, info = env.step(action)
            steps, total = steps + 1, total + float(reward)
        verdict = "won" if info.get("is_success") else "over" if terminated else "cut short"
        figures = f"return {total:,.10g}" + (f", score {info['score']:,}" if "score" in info else "")
        print(f"Game {episode + 1}: {verdict} after {counted(steps, 'step')}, {figures}", flush=True)
        yield from itertools.repeat(viewer, ending)


def _ask(policy: Policy, observation: np.ndarray, episode: int, num_actions: int) -> int:
    try:
        answer = policy(observation[None], np.array([episode]))
    except Exception as error:
        cause = error.cause if isinstance(error, FaultError) else printable(explain(error))
        raise ValueError(f"the player failed in game {episode + 1}: {cause}") from error
    return checks.actions(answer, 1, num_actions)[0]


def _show(frames: Iterator[Any], fps: float, title: str) -> None:
    window = Window(title)
    try:
        for viewer in frames:
            window.show(window.picture_of([viewer]), fps)
            if window.closed or any(map(asks_to_quit, pygame.event.get())):
                break
    finally:
        window.close()
