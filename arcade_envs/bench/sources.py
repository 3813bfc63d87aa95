"""Which files an entrant is made of, so that results from two versions of it are never mixed."""

import functools
import hashlib
import os
import shutil
import site
import sys
import sysconfig
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from arcade_envs.bench.entrants import Entrant, Program

_PACKAGE = Path(__file__).parents[1]
_LIBRARIES = (sysconfig.get_path("stdlib"), site.getusersitepackages(), *site.getsitepackages())
_CODE = {".py", ".so", ".pyd", ".dll", ".dylib", ".class", ".jar", ".js"}
_WEIGHTS = {".zip", ".pt", ".pth", ".safetensors", ".npy", ".npz", ".onnx", ".pkl", ".ckpt", ".h5"}

_opened: list[set[str]] = []


def is_users(path: str) -> bool:
    """Whether a path is outside Python's library, the installed packages and this package."""
    return not path.startswith(("<frozen", f"{_PACKAGE}{os.sep}", *_LIBRARIES))


@contextmanager
def noting_reads() -> Iterator[set[str]]:
    """Collect the paths that Python opens for reading."""
    _listen_to_opens()
    _opened.append(set())
    try:
        yield _opened[-1]
    finally:
        _opened.pop()


def digests(entrant: Entrant, opened: set[str]) -> dict[str, str]:
    """A hash of each file known to matter to a loaded entrant, under a name that suits any machine."""
    roots = [Path.cwd(), *_users_folders()]
    data = [path for path in map(Path, opened) if any(_is_data_in(root, path) for root in roots)]
    found = {_short(path): _digest(path) for path in (*data, *_named_files(entrant))}
    return found | {_short(path): _module_digest(name, path) for name, path in _modules(entrant)}


def neighbours(entrant: Entrant) -> list[tuple[str, int, int]]:
    """The size and time of the files that an entrant may read unseen: later, or from compiled code."""
    folders, paths = _users_folders(), set()
    if isinstance(entrant, Program):
        folders |= {Path.cwd(), *(path.parent for path in _named_files(entrant))}
        paths.add(Path(shutil.which(entrant.words()[0]) or ""))
    for folder in folders:
        for pattern in ("*.*", "[!._]*/*.*"):
            paths.update(path for path in folder.glob(pattern) if path.suffix in _CODE | _WEIGHTS)
    return [
        (str(path), path.stat().st_size, path.stat().st_mtime_ns) for path in sorted(paths) if path.exists()
    ]


def _modules(entrant: Entrant | None = None) -> Iterator[tuple[str, Path]]:
    """The imported modules of the user, of this package, and of the package that the entrant is from."""
    source = entrant and entrant.source
    home = source.partition(":")[0] if isinstance(source, str) else getattr(source, "__module__", "")
    packages = ("arcade_envs", home.partition(".")[0])
    for name, module in list(sys.modules.items()):
        file = getattr(module, "__dict__", {}).get("__file__")
        if isinstance(file, str) and (is_users(file) or name.partition(".")[0] in packages):
            path = Path(file)
            if path.is_absolute() and path.is_file():
                yield name, path


def _users_folders() -> set[Path]:
    return {path.parent for _, path in _modules() if is_users(str(path))}


def _named_files(entrant: Entrant) -> list[Path]:
    words: list[Any] = entrant.words() if isinstance(entrant, Program) else [entrant.source]
    paths = (os.path.expanduser(word) for word in words if not callable(word))  # noqa: PTH111
    # Without the interpreter, which may differ between the machines of a cluster.
    interpreter = Path(sys.executable)
    return [Path(path).absolute() for path in paths if os.path.isfile(path) and Path(path) != interpreter]  # noqa: PTH113


def _is_data_in(root: Path, path: Path) -> bool:
    return (
        path.is_relative_to(root)
        and not any(part.startswith((".", "__")) for part in path.relative_to(root).parts)
        and is_users(str(path))
        and path.suffix not in (".py", ".nbi", ".nbc")
        and path.parts[1:2] not in (("proc",), ("sys",))
        and path.is_file()
    )


def _short(path: Path) -> str:
    root = _PACKAGE.parent if path.is_relative_to(_PACKAGE) else Path.cwd()
    return (path.relative_to(root) if path.is_relative_to(root) else path).as_posix()


def _digest(path: Path) -> str:
    digest = hashlib.sha256()
    with path.open("rb") as file:
        while block := file.read(2**20):
            digest.update(block)
    return digest.hexdigest()


@functools.cache
def _module_digest(name: str, path: Path) -> str:
    """Cached, since a module stays as it was imported, whatever happens to its file."""
    return _digest(path)


@functools.cache
def _listen_to_opens() -> None:
    def note(event: str, arguments: tuple[Any, ...]) -> None:
        if event == "open" and _opened:
            path, _, flags = arguments
            if not isinstance(path, int) and not flags & (os.O_WRONLY | os.O_RDWR):
                _opened[-1].add(os.path.abspath(os.fsdecode(path)))  # noqa: PTH100

    sys.addaudithook(note)
