"""From paths to replays: ours, or those of other Minesweeper programs."""

import os
from pathlib import Path

from arcade_envs.minesweeper.analysis.turns import replay_of
from arcade_envs.minesweeper.formats import FOOTAGE_SUFFIXES, read_footage
from arcade_envs.replay.record import Replay
from arcade_envs.replay.storage import SUFFIX, is_ours, last_game_path, read_replay

SUFFIXES = (SUFFIX, *FOOTAGE_SUFFIXES)


def load_replay(path: str | os.PathLike[str] | None = None) -> Replay:
    """Ours, a player's AVF, EVF, MVF, RMV or RAWVF, or without a path the last game of `play`.

    Raises ValueError if the file is broken, or does not play back to its recorded result.
    """
    if path is None:
        path = last_game_path()
        if not path.exists():
            raise FileNotFoundError("there is no last game yet: name a file, or run `arcade-envs play` first")
    if is_ours(path):
        return read_replay(path)
    footage = read_footage(path)
    try:
        return replay_of(footage)
    except ValueError as error:
        raise ValueError(f"{path}: {error}") from None


def replay_files(folder: str | os.PathLike[str]) -> list[Path]:
    """In order of name, which for a Recorder's files is the order of play."""
    paths = sorted(path for path in Path(folder).glob("[!.]*") if path.suffix.lower() in SUFFIXES)
    if not paths:
        raise ValueError(f"the folder {folder} has no {', '.join(SUFFIXES)} file")
    return paths
