"""The kinds of entrant. Each only describes itself, and is loaded where it plays."""

import os
import shlex
import shutil
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import numpy as np

from arcade_envs._util import checks
from arcade_envs.agent import Factory, Policy, Setup
from arcade_envs.loading import checked_policy, load_agent
from arcade_envs.loading.imports import import_callable
from arcade_envs.minesweeper.analysis.solvers import FunctionPolicy, ProgramPolicy


@dataclass(frozen=True)
class Agent:
    """A factory, or any name that `load_agent` takes."""

    source: str | os.PathLike[str] | Factory
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        if callable(self.source):
            return checked_policy(self.source(setup), describe(self))
        return load_agent(os.fspath(self.source), setup)


@dataclass(frozen=True)
class Solver:
    """A Minesweeper function from `(grid, mines)` to `(row, col)`, or its `file.py:name` or `module:name`."""

    source: str | Callable[[np.ndarray, int], Any]
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        return FunctionPolicy(self.source if callable(self.source) else import_callable(self.source), setup)


@dataclass(frozen=True)
class Program:
    """The command, or the list of its words, of a Minesweeper solver that speaks the line protocol."""

    source: str | Sequence[str]
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        return ProgramPolicy(self.words(), setup)

    def words(self) -> list[str]:
        if not isinstance(self.source, str):
            words = list(map(os.fspath, self.source))
        elif os.name == "nt":  # where a backslash belongs to a path
            words = [word.strip('"') for word in shlex.split(self.source, posix=False)]
        else:
            words = [os.path.expanduser(word) for word in shlex.split(self.source)]  # noqa: PTH111
        if not words:
            raise ValueError("the command of a program is empty")
        if not shutil.which(words[0]):
            hint = f"; try ./{words[0]}, or name its interpreter" if Path(words[0]).exists() else ""
            raise FileNotFoundError(f"there is no executable program {words[0]!r}{hint}")
        return words


@dataclass(frozen=True)
class LLM:
    """The name of a language model on an OpenAI-compatible server. It plays the game as text."""

    source: str
    base_url: str
    name: str | None = None
    request: Mapping[str, Any] = field(default_factory=dict)
    """More fields of every request, such as `max_tokens` or `temperature`."""
    text_kwargs: Mapping[str, Any] = field(default_factory=dict)
    """`prompt` and `max_illegal`, as for `text.make`."""
    parallel: int = 8
    """Games at a time."""

    def __post_init__(self) -> None:
        checks.whole_number("parallel", self.parallel, 1, 1024)
        url = urlsplit(self.base_url)
        if "@" in url.netloc or url.query:
            raise ValueError("a base URL takes no password or query; give the key in OPENAI_API_KEY")
        if url.scheme not in ("http", "https") or not url.netloc:
            raise ValueError(f"a base URL looks like http://localhost:8000/v1, unlike {self.base_url!r}")


Entrant = Agent | Solver | Program | LLM


def as_entrant(given: Any) -> Entrant:
    entrant = Agent(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(entrant, Entrant):
        raise TypeError(
            f"an entrant must be an agent's name, an Agent, Solver, Program or LLM, not {given!r}"
        )
    return entrant


def describe(entrant: Entrant) -> str:
    """Where the entrant comes from, in a few words."""
    source = entrant.source
    if isinstance(source, str | os.PathLike):
        return os.fspath(source)
    if callable(source):
        return getattr(source, "__name__", type(source).__name__)
    return shlex.join(map(str, source))
