"""Numba compilation, with a disk cache that cannot go stale.

Numba renews a cached function when its own file changes, but not when a function or constant that it
took from another file does. So the cache folder is named after the contents of all files that
compiled code can draw on. The folder is the user's, so a read-only install works.
"""

import functools
import hashlib
import tempfile
from collections.abc import Callable
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.extending import register_jitable

Function = TypeVar("Function", bound=Callable[..., Any])

_PACKAGE = Path(__file__).parents[1]
_SHARED = [_PACKAGE / "random.py", _PACKAGE / "game" / "backend.py", Path(__file__)]
_ALWAYS: dict[str, Any] = {"nogil": True, "error_model": "numpy", "no_cfunc_wrapper": True}


@overload
def jit(function: Function, /, **options: Any) -> Function: ...
@overload
def jit(**options: Any) -> Callable[[Function], Function]: ...
def jit(function: Any = None, /, **options: Any) -> Any:
    """`numba.njit`, cached and free of the GIL. Never fast-math: results must equal NumPy's."""
    if function is None:
        return functools.partial(jit, **options)
    folder = _cache_folder(Path(function.__code__.co_filename).parent)
    users_setting = numba.config.CACHE_DIR
    numba.config.CACHE_DIR = folder  # read once, as the function is decorated
    try:
        return numba.njit(cache=bool(folder), **_ALWAYS, **options)(function)
    finally:
        numba.config.CACHE_DIR = users_setting


def kernel(function: Function) -> Function:
    """`jit` for code that allocates nothing, without the atomic reference count on every array view."""
    return jit(function, _nrt=False)


def inline(function: Function) -> Function:
    """Part of a `kernel`, compiled into its callers. For Python it stays a plain function."""
    return register_jitable(_nrt=False, forceinline=True, **_ALWAYS)(function)


@functools.cache
def _cache_folder(home: Path) -> str:
    """A writable folder for this version of the code in the folder `home`, or "" if there is none."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("arcade_envs", appauthor=False)
    # The import rule lets compiled code draw on its own folder, on its game's, and on these.
    sources = [*home.glob("*.py"), *home.parent.glob("*.py"), *_SHARED]
    try:
        for path in sorted(sources):
            digest.update(path.read_bytes())
        folder = Path(root, digest.hexdigest()[:16])
        folder.mkdir(parents=True, exist_ok=True)
        tempfile.TemporaryFile(dir=folder).close()
    except OSError:
        return ""
    return str(folder)
