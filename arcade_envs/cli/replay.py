"""`arcade-envs replay`: a recorded game, in a window or into a video."""

import argparse
from pathlib import Path

from arcade_envs._util import checks
from arcade_envs.display.video import VideoFile
from arcade_envs.display.window import require_screen
from arcade_envs.registry import game_spec
from arcade_envs.replay import load_replay
from arcade_envs.replay.window import show, write_video


def add_arguments(parser: argparse.ArgumentParser) -> None:
    parser.epilog = "Space pauses, Left and Right step, Up and Down change the speed, and the bar seeks."
    add = parser.add_argument
    add(
        "file",
        type=Path,
        nargs="?",
        metavar="FILE",
        help="ours or a player's (default: the last game played)",
    )
    add("--out", type=Path, metavar="VIDEO", help="write a .gif or an .mp4, instead of opening a window")
    add("--odds", action="store_true", help="in Minesweeper, show the odds before each move")
    add("--speed", type=float, default=1.0, metavar="X", help="play X times as fast (default: 1)")


def run(arguments: argparse.Namespace) -> None:
    speed = checks.real_number("--speed", arguments.speed, 0.1, 1000)
    video = VideoFile(arguments.out) if arguments.out else None
    replay = load_replay(arguments.file)
    if arguments.odds and not game_spec(replay.env_id).reel:
        raise ValueError(f"--odds does not apply to {replay.env_id}")
    if video is None:
        require_screen("Without one, add `--out game.gif` or `--out game.mp4` to get a video.")
        show(replay, arguments.odds, speed)
    else:
        write_video(replay, video, arguments.odds, speed)
        print(f"Wrote {video.path}")
