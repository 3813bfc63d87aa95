"""Hashes of the files that entrants are made of, so that results from two versions are never mixed."""

import functools
import hashlib
import os
import site
import sys
import sysconfig
from collections.abc import Iterable
from pathlib import Path

from arcade_envs.bench.entrants import Entrant, Program

_PACKAGE = Path(__file__).parents[2]
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())


def is_users(path: str) -> bool:
    """Whether a path is outside Python's library, the installed packages and this package."""
    return not path.startswith(("<frozen", f"{_PACKAGE}{os.sep}", *_LIBRARIES))


def digests(entrant: Entrant, files: Iterable[str | Path]) -> dict[str, str]:
    """Of a policy's `files`, those that its entrant names, and the user's and this package's modules."""
    words = entrant.words() if isinstance(entrant, Program) else [str(entrant.source)]
    # Without the interpreter, which may differ between the machines of a cluster.
    paths = filter(os.path.isfile, map(os.path.expanduser, {*words, *files} - {sys.executable}))
    found = {_short(Path(path).absolute()): _digest(Path(path)) for path in paths}
    packages = ("arcade_envs", words[0].partition(":")[0].partition(".")[0])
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
