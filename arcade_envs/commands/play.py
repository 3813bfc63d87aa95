"""`arcade-envs play`: a person plays. Each game's `play.py` brings its own flags and controls."""

import argparse
from typing import Any

import gymnasium as gym

from arcade_envs import ENV_IDS, checks
from arcade_envs.commands.environment import add_environment_arguments
from arcade_envs.window import require_screen


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="S", help="play the same games every time")
    for name, flag in _flags_of_all_games().items():
        parser.add_argument(f"--{name}", **flag)


def run(arguments: argparse.Namespace) -> None:
    play = _play_module(arguments.env)
    flags = {name: value for name in _flags_of_all_games() if (value := vars(arguments)[name]) is not None}
    if foreign := [name for name in flags if name not in play.FLAGS]:
        raise ValueError(f"--{foreign[0]} does not apply to {arguments.env}")
    seed = None if arguments.seed is None else checks.seed(arguments.seed)
    require_screen(
        f"Without one, `arcade-envs watch {arguments.env} --out game.gif` records an agent's game."
    )
    play.start(arguments.env, dict(arguments.settings), seed, **flags).run()


def _play_module(env_id: str) -> Any:
    env: Any = gym.make(env_id, backend="numpy").unwrapped
    return env.game.module("play")


def _flags_of_all_games() -> dict[str, dict[str, Any]]:
    return {name: flag for env_id in ENV_IDS.values() for name, flag in _play_module(env_id).FLAGS.items()}
