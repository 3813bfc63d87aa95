"""Import what `module:name` or `file.py:name` refers to."""

import hashlib
import importlib
import pkgutil
import sys
from collections.abc import Callable
from pathlib import Path
from types import ModuleType
from typing import Any

from arcade_envs._util.checks import ArgumentError


def import_callable(reference: str) -> Callable[..., Any]:
    home, _, name = reference.rpartition(":")  # from the right, since a Windows path has a colon too
    if not home or not name:
        raise ValueError(f"expected file.py:name or module:name, not {reference!r}")
    search_folder(Path.cwd())
    module = _import_file(Path(home)) if home.lower().endswith(".py") else home
    try:
        found = pkgutil.resolve_name(f"{module}:{name}")
    except AttributeError as error:
        if error.name not in name.split("."):
            raise
        raise ValueError(f"{home} defines no {name!r}") from None
    if not callable(found):
        raise ArgumentError(f"{reference} must be a function or a class, not {type(found).__name__}")
    return found


def search_folder(folder: Path) -> None:
    """Let imports find the user's modules, as `python -m` does and an installed command does not."""
    if str(folder) not in sys.path:
        sys.path.insert(0, str(folder))
    importlib.invalidate_caches()


def _import_file(given: Path) -> str:
    """Returns the name of its module."""
    path = given.expanduser().resolve()
    if not path.is_file():
        raise FileNotFoundError(f"there is no file {given}")
    source = path.read_bytes()
    # A name of its own, so that the file hides no module and an edited file is imported anew.
    name = f"file_{hashlib.sha256(bytes(path) + source).hexdigest()[:16]}"
    if name not in sys.modules:
        search_folder(path.parent)
        module = sys.modules[name] = ModuleType(name)
        module.__file__ = str(path)
        try:
            exec(compile(source, path, "exec"), vars(module))
        except BaseException:
            del sys.modules[name]
            raise
    return name
