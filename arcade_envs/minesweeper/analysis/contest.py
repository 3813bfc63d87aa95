"""What `bench` needs of Minesweeper: given boards, solvers as entrants, and the grades of `--grade`.

This module is a `bench.parts.Contest`. It imports the solver late, so that only workers load Numba.
"""

import contextlib
import operator
import os
import random
import reprlib
import shlex
import subprocess
import sys
import threading
from abc import ABC, abstractmethod
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath
from arcade_envs.agent import Setup
from arcade_envs.bench.outcomes import FaultError, Outcome
from arcade_envs.minesweeper.analysis.grading import Assessment
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.formats import BOARD_SUFFIXES, read_boards
from arcade_envs.minesweeper.state import MINE
from arcade_envs.random import below, derive_seed, keys_from_seeds

BoardSource = AnyPath | np.ndarray
Named = list[tuple[str, np.ndarray]]

SKILLS = ("opening", "deductions", "guesses")
DECIDED_BY_BOARDS = ("rows", "cols", "mines", "first_click", "no_guess", "num_tasks", "start_task")
_MUST_BE_BOARDS = (".hex", ".mbf", ".rawvf", ".txt")
"""Other files in a folder may be something else, such as a report's CSV or a position."""
_CHARACTERS = np.frombuffer(b"012345678H", np.uint8)
_MAX_LINE = 4096
_SILENT_SECONDS = 5


def positions(game: Any) -> np.ndarray:
    return game.grids.reshape(-1, *game.shape).copy()


def grade_loss(grid: np.ndarray, setup: Setup) -> Outcome:
    """Whether the position in which a player hit a mine had a certainly safe cell."""
    position = Assessment(grid, setup.env_kwargs["mines"])
    if position.has_safe_cell:
        return Outcome.BLUNDER
    return Outcome.LOST if position.chances is None else Outcome.FORCED_GUESS


def take_over(grids: np.ndarray, setup: Setup, skills: int) -> np.ndarray:
    """The solver's opening, with two `skills` also its move wherever a cell is safe, and elsewhere -1."""
    from arcade_envs.minesweeper.players import solver
    from arcade_envs.minesweeper.solver import have_safe_cells

    taken = (grids >= HIDDEN).all(axis=(1, 2))
    if "deductions" in SKILLS[:skills]:
        taken |= have_safe_cells(grids, setup.env_kwargs["mines"])
    actions = np.full(len(grids), -1)
    if taken.any():
        actions[taken] = solver(setup)(grids[taken], np.flatnonzero(taken))
    return actions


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


class CellPolicy(ABC):
    """Plays one game at a time, and accepts only a hidden cell as an answer."""

    obs_type = "grid"

    def __init__(self, setup: Setup) -> None:
        self.setup = setup
        self.episode = -1

    @abstractmethod
    def begin_game(self, seed: int) -> None:
        """`seed` is for the solver's own use, and tells nothing of the board."""

    @abstractmethod
    def choose(self, grid: np.ndarray) -> tuple[int, int]: ...

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        (grid,), (episode,) = observations, episodes.tolist()
        if episode != self.episode:
            self.episode = episode
            self.begin_game(derive_seed(self.setup.seed, episode) % 2**31)
        row, col = self.choose(grid)
        rows, cols = grid.shape
        if not (0 <= row < rows and 0 <= col < cols):
            raise FaultError(Outcome.NONSENSE, f"({row}, {col}) is off the {rows} x {cols} board")
        if grid[row, col] != HIDDEN:
            raise FaultError(Outcome.NONSENSE, f"({row}, {col}) is already open")
        return np.array([row * cols + col])


class FunctionPolicy(CellPolicy):
    def __init__(self, function: Callable[[np.ndarray, int], Any], setup: Setup) -> None:
        super().__init__(setup)
        self.function = function

    def begin_game(self, seed: int) -> None:
        # A function that guesses with the global generators then plays the same on any worker.
        random.seed(seed)
        np.random.seed(seed)  # noqa: NPY002

    def choose(self, grid: np.ndarray) -> tuple[int, int]:
        answer = self.function(grid.copy(), self.setup.env_kwargs["mines"])
        try:
            row, col = map(operator.index, answer)
        except (TypeError, ValueError):
            cause = f"expected two whole numbers (row, col), not {reprlib.repr(answer)}"
            raise FaultError(Outcome.NONSENSE, cause) from None
        return row, col


class ProgramPolicy(CellPolicy):
    def __init__(self, command: list[str], setup: Setup) -> None:
        super().__init__(setup)
        pipe = subprocess.PIPE
        self.process: Any = subprocess.Popen(command, stdin=pipe, stdout=pipe, stderr=pipe)
        self.last_complaint = ""
        self.listener = threading.Thread(target=self._pass_on_stderr, daemon=True)
        self.listener.start()
        hint = f"{shlex.join(command)} is silent so far. It must end each answer's line, and flush it.\n"
        self.reminder = threading.Timer(_SILENT_SECONDS, sys.stderr.write, [hint])

    def begin_game(self, seed: int) -> None:
        if self.episode == 0:  # long before the time limit, and not on every worker
            self.reminder.start()
        self.heading = "{rows} {cols} {mines} {first_click} {seed}\n".format(
            **self.setup.env_kwargs, seed=seed
        )

    def choose(self, grid: np.ndarray) -> tuple[int, int]:
        lines = np.full((len(grid), grid.shape[1] + 1), ord("\n"), np.uint8)
        lines[:, :-1] = _CHARACTERS[grid]
        with contextlib.suppress(OSError):  # if the program has gone, the missing answer says so
            self.process.stdin.write(self.heading.encode() + lines.tobytes())
            self.process.stdin.flush()
        answer = self.process.stdout.readline(_MAX_LINE)
        self.reminder.cancel()
        if not answer:
            raise FaultError(Outcome.CRASHED, self._why_it_ended())
        try:
            row, col = map(int, answer.split())
        except ValueError:
            text = answer.decode(errors="replace").strip()
            raise FaultError(Outcome.NONSENSE, f"expected 'ROW COL', not {text[:60]!r}") from None
        return row, col

    def close(self) -> None:
        self.reminder.cancel()
        self.process.kill()
        self.process.wait()
        with contextlib.suppress(OSError):
            self.process.stdin.close()

    def _why_it_ended(self) -> str:
        status = self.process.wait()
        self.listener.join(1)
        reason = self.last_complaint or "it must keep answering until its input ends"
        return f"the program ended with status {status}: {reason}"

    def _pass_on_stderr(self) -> None:
        while line := self.process.stderr.readline(_MAX_LINE).decode(errors="replace"):
            sys.stderr.write(line)
            self.last_complaint = line.strip() or self.last_complaint
