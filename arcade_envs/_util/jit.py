"""Numba compilation, with a disk cache that cannot go stale.

Numba renews a cached function when its own file changes, but not when a function or constant that it
took from another file does. So the cache folder is named after the contents of all files that
compiled code can draw on. The folder is the user's, so a read-only install works.
"""

import functools
import hashlib
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any, TypeVar, overload

import numba
import platformdirs
from numba.core.caching import FunctionCache
from numba.core.compiler_lock import global_compiler_lock
from numba.extending import register_jitable

from arcade_envs._util.files import writable_folder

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
    with _configured(DISABLE_JIT=False, CACHE_DIR=folder):
        compiled = numba.njit(**_ALWAYS, **options)(function)
        if folder:
            compiled._cache = _ForgivingCache(function)
    if numba.config.DISABLE_JIT:  # meant for the user's own code: ours cannot run as plain Python
        compiled.compile = global_compiler_lock(_configured(DISABLE_JIT=False)(compiled.compile))
    return compiled


def kernel(function: Function) -> Function:
    """`jit` for code that allocates nothing, without the atomic reference count on every array view."""
    return jit(function, _nrt=False)


def inline(function: Function) -> Function:
    """Part of a `kernel`, compiled into its callers. For Python it stays a plain function."""
    return register_jitable(_nrt=False, forceinline=True, **_ALWAYS)(function)


class _ForgivingCache(FunctionCache):
    """A damaged file or a full disk costs a compilation, and nothing more."""

    def load_overload(self, *arguments: Any) -> Any:
        try:
            return super().load_overload(*arguments)
        except Exception:  # a cut pickle can raise almost anything
            with suppress(OSError):
                self.flush()

    def save_overload(self, *arguments: Any) -> None:
        with suppress(Exception):
            super().save_overload(*arguments)


@contextmanager
def _configured(**settings: Any) -> Iterator[None]:
    users = {name: getattr(numba.config, name) for name in settings}
    vars(numba.config).update(settings)
    try:
        yield
    finally:
        vars(numba.config).update(users)


@functools.cache
def _cache_folder(home: Path) -> str:
    """A writable folder for this version of the code in the folder `home`, or "" if there is none."""
    digest = hashlib.sha256(repr(numba.config.BOUNDSCHECK).encode())
    root = numba.config.CACHE_DIR or platformdirs.user_cache_dir("arcade_envs", appauthor=False)
    # The import rule lets compiled code draw on its own folder, on its game's, and on these.
    for path in sorted([*home.glob("[!.]*.py"), *home.parent.glob("[!.]*.py"), *_SHARED]):
        digest.update(path.read_bytes())
    folder = Path(root, digest.hexdigest()[:16])
    return str(folder) if writable_folder(folder) else ""
