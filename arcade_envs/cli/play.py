"""`arcade-envs play`: a person plays. Each game brings its own flags and controls."""

import argparse
from typing import Any

from arcade_envs._util import checks
from arcade_envs.cli.environment import add_environment_arguments
from arcade_envs.display.window import require_screen
from arcade_envs.registry import ENV_IDS, game_spec


def add_arguments(parser: argparse.ArgumentParser) -> None:
    add_environment_arguments(parser)
    parser.add_argument("--seed", type=int, metavar="S", help="play the same games every time")
    for name, flag in _flags_of_all_games().items():
        parser.add_argument(f"--{name}", **flag)


def run(arguments: argparse.Namespace) -> None:
    if (controls := game_spec(arguments.env).controls) is None:
        raise ValueError(f"{arguments.env} has no controls for a person")
    play = controls.load()
    flags = {name: value for name in _flags_of_all_games() if (value := vars(arguments)[name]) is not None}
    if foreign := [name for name in flags if name not in play.FLAGS]:
        raise ValueError(f"--{foreign[0]} does not apply to {arguments.env}")
    seed = None if arguments.seed is None else checks.seed(arguments.seed)
    require_screen(
        f"Without one, `arcade-envs watch {arguments.env} --out game.gif` records an agent's game."
    )
    play.start(arguments.env, dict(arguments.settings), seed, **flags).run()


def _flags_of_all_games() -> dict[str, dict[str, Any]]:
    every = filter(None, (game_spec(env_id).controls for env_id in ENV_IDS.values()))
    return {name: flag for controls in every for name, flag in controls.load().FLAGS.items()}
