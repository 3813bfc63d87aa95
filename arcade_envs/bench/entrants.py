"""The kinds of entrant, and the code that they are made of. Each is loaded where it plays."""

import functools
import hashlib
import json
import os
import re
import shlex
import shutil
import site
import sys
import sysconfig
import traceback
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath
from arcade_envs.agent import Factory, Policy, Setup
from arcade_envs.bench.parts import contest_of
from arcade_envs.loading import checked_policy, load_agent
from arcade_envs.loading.conditions import as_json
from arcade_envs.loading.imports import import_callable

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_BASE_URL = re.compile(r"https?://([\w.-]+|\[[\w:.%]+\])(:\d+)?(/[^@?#\s]*)?", re.IGNORECASE)
_SECRET_FIELD = re.compile(  # in JSON, at any depth: the name of a secret, or a value that is written as one
    r"""\"( auth | key | token
        | [\w-]* (api|access|auth|bearer|hf|private|refresh|session|subscription) [-_]? (key|token)
        | [\w-]* (authorization|credential|password|secret) [\w-]*
        | [\w-]+ (?=":\ "(bearer\ |sk-)) )":""",
    re.IGNORECASE | re.VERBOSE,
)
_SHORTEST_KEY = 16  # a shorter one may be a placeholder, such as the server's name
_KEY_ADVICE = "give the key in OPENAI_API_KEY, from where it is written nowhere"


@dataclass(frozen=True)
class Agent:
    """A factory, or any name or path that `load_agent` takes."""

    source: AnyPath | Factory
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        if callable(self.source):
            return checked_policy(self.source(setup), describe(self))
        return load_agent(self.source, setup)


@dataclass(frozen=True)
class Solver:
    """A function from `(grid, mines)` to `(row, col)`, or its `file.py:name` or `module:name`."""

    source: str | Callable[[np.ndarray, int], Any]
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        contest = contest_of(setup.env_id, "solvers")
        function = self.source if callable(self.source) else import_callable(self.source)
        return contest.FunctionPolicy(function, setup)


@dataclass(frozen=True)
class Program:
    """The command, or the list of its words, of a solver that speaks the line protocol."""

    source: str | Sequence[str]
    name: str | None = None

    def load(self, setup: Setup) -> Policy:
        return contest_of(setup.env_id, "solvers").ProgramPolicy(self.words(), setup)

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
        # Reports hold the URL and the request. So a secret in them is refused, and is not quoted.
        checks.whole_number("parallel", self.parallel, 1, 1024)
        if not _BASE_URL.fullmatch(self.base_url):
            raise ValueError(
                f"a base URL looks like http://localhost:8000/v1, with no password or query; {_KEY_ADVICE}"
            )
        request, key = json.dumps(as_json(self.request)), os.environ.get("OPENAI_API_KEY", "").strip()
        if len(key) >= _SHORTEST_KEY and key in request + self.base_url:
            raise ValueError(f"the request and the base URL must not hold the key; {_KEY_ADVICE}")
        if secret := _SECRET_FIELD.search(request):
            raise ValueError(f"a request is stored in the report, so it takes no {secret[1]}; {_KEY_ADVICE}")
        for name in ("model", "messages", "stream"):
            if self.request.get(name):
                raise ValueError(
                    f"a request takes no {name}, since it asks the named model for one whole reply"
                )


Entrant = Agent | Solver | Program | LLM


def as_entrant(given: Any) -> Entrant:
    entrant = Agent(given) if isinstance(given, str | os.PathLike) else given
    if not isinstance(entrant, Entrant):
        raise checks.ArgumentError(
            f"an entrant must be an agent's name, an Agent, Solver, Program or LLM, not {given!r}"
        )
    return entrant


def describe(entrant: Entrant) -> str:
    """Where the entrant comes from, in a few words."""
    source = entrant.source
    if isinstance(source, os.PathLike):  # which must not read like a built-in name
        return f"./{Path(source)}" if len(Path(source).parts) == 1 else os.fspath(source)
    if callable(source):
        return getattr(source, "__name__", type(source).__name__)
    return source if isinstance(source, str) else shlex.join(map(str, source))


def entry_of(entrant: Entrant) -> dict[str, Any]:
    """What a report's settings say of the entrant."""
    entry = {"kind": type(entrant).__name__.lower(), "source": describe(entrant)}
    if isinstance(entrant, LLM):
        request, text_kwargs = as_json(entrant.request), as_json(entrant.text_kwargs)
        return entry | {"base_url": entrant.base_url, "request": request, "text_kwargs": text_kwargs}
    return entry


def is_users(path: str) -> bool:
    """Whether a path is outside Python's library, the installed packages and this package."""
    return not path.startswith(("<frozen", f"{_PACKAGE}{os.sep}", *_LIBRARIES))


def explain(error: BaseException) -> str:
    """The error, and the last line of the user's own code that it passed."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if is_users(frame.filename) and not frame.filename.endswith(".pyx")]
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if not frames:
        return text
    file, line, function, _ = frames[-1]
    return f"{text} ({function if file.startswith('<') else Path(file).name}, line {line})"


def files_of(entrant: Entrant, policy: Policy) -> list[Path]:
    """The files that a loaded entrant names or lists."""
    words = entrant.words() if isinstance(entrant, Program) else [describe(entrant)]
    # Without the interpreter, which may differ between the machines of a cluster.
    named = {*words, words[0].rpartition(":")[0], *getattr(policy, "files", ())} - {sys.executable}
    return [Path(path) for path in filter(os.path.isfile, map(os.path.expanduser, named))]


def digests(entrant: Entrant, policy: Policy) -> dict[str, str]:
    """A hash of each file that a loaded entrant is made of, so that two versions of it are never mixed.

    Those are its `files_of`, and the imported modules of the user and of this package.
    """
    found = {_short(path.absolute()): _digest(path) for path in files_of(entrant, policy)}
    packages = (_PACKAGE.name, describe(entrant).partition(":")[0].partition(".")[0])
    for name, module in list(sys.modules.items()):
        path = Path(getattr(module, "__dict__", {}).get("__file__") or "")
        wanted = is_users(str(path)) or name.partition(".")[0] in packages
        if wanted and path.is_absolute() and path.is_file():
            found[_short(path)] = _module_digest(name, path)
    return found


def _short(path: Path) -> str:
    """A name that suits any machine."""
    root = _PACKAGE.parent if path.is_relative_to(_PACKAGE) else Path.cwd()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _digest(path: Path) -> str:
    return hashlib.sha256(path.read_bytes()).hexdigest()


@functools.cache
def _module_digest(name: str, path: Path) -> str:
    """Cached, since a module stays as it was imported, whatever happens to its file."""
    return _digest(path)
