"""Given boards: finding them, and the opening that every entrant gets on them."""

import os
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.minesweeper.formats import BOARD_SUFFIXES, read_boards
from arcade_envs.minesweeper.state import MINE
from arcade_envs.random import below, keys_from_seeds

BoardSource = str | os.PathLike[str] | np.ndarray
Named = list[tuple[str, np.ndarray]]

DECIDED_BY_BOARDS = ("rows", "cols", "mines", "first_click", "no_guess", "num_tasks", "start_task")
_MUST_BE_BOARDS = (".hex", ".mbf", ".rawvf", ".txt")
"""Other files in a folder may be something else, such as a report's CSV or a position."""


def collect_boards(sources: BoardSource | Iterable[BoardSource], warn: Callable[[str], None]) -> Named:
    """The name and the mines of each file, link or array, and of the board files in each folder."""
    single = isinstance(sources, str | os.PathLike) or (isinstance(sources, np.ndarray) and sources.ndim == 2)
    listed: Any = [sources] if single else sources
    boards = [named for index, source in enumerate(listed) for named in _boards_of(index, source, warn)]
    if not boards:
        raise ValueError("boards is empty")
    for name, board in boards:
        if board.all():
            raise ValueError(f"{name} has no safe cell")
    return boards


def _boards_of(index: int, source: BoardSource, warn: Callable[[str], None]) -> Named:
    if isinstance(source, str | os.PathLike):
        # Path.is_dir raises on a long link.
        return _boards_in(Path(source), warn) if os.path.isdir(source) else read_boards(source)  # noqa: PTH112
    name = f"boards[{index}]"
    if np.ndim(source) != 2 or not np.size(source):
        raise ValueError(f"{name} must have the shape (rows, cols), not {np.shape(source)}")
    return [(name, checks.array(name, source, np.bool_, np.shape(source), 0, 1))]


def _boards_in(folder: Path, warn: Callable[[str], None]) -> Named:
    boards, others = [], []
    for path in sorted(folder.glob("[!.]*"), key=lambda path: path.name):
        if path.suffix.lower() not in BOARD_SUFFIXES or path.is_dir():
            others.append(path.name)
            continue
        try:
            boards += read_boards(path)
        except (ValueError, ModuleNotFoundError) as error:
            if path.suffix.lower() in _MUST_BE_BOARDS:
                raise
            warn(f"Skipped {path}: {str(error).removeprefix(f'{path}: ')}")
    if others:
        warn(f"Skipped in {folder}, since they are not named like board files: {', '.join(others)}")
    if not boards:
        raise ValueError(f"the folder {folder} has no board in a {', '.join(BOARD_SUFFIXES)} file")
    return boards


def size_of(board: np.ndarray) -> dict[str, int]:
    return {"rows": board.shape[0], "cols": board.shape[1], "mines": int(np.count_nonzero(board))}


def lay_boards(game: Any, boards: list[np.ndarray], seeds: np.ndarray) -> np.ndarray:
    """Start one board per slot. Returns a safe cell of each, picked by its seed: a zero if there is one."""
    game.reset(np.ones(len(boards), bool), board=np.stack([board.ravel() for board in boards]))
    clues = game.clues
    zeros = clues == 0
    allowed_so_far = np.where(zeros.any(axis=1, keepdims=True), zeros, clues < MINE).cumsum(axis=1)
    rank = below(keys_from_seeds(seeds), allowed_so_far[:, -1].astype(np.uint64)).astype(np.int64)
    return (allowed_so_far > rank[:, None]).argmax(axis=1)
