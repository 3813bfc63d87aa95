"""Imports of optional dependencies that tell the user what to install."""

from collections.abc import Iterator
from contextlib import contextmanager


@contextmanager
def needs_extra(extra: str, purpose: str) -> Iterator[None]:
    """Wrap the imports that the extra provides."""
    try:
        yield
    except ModuleNotFoundError as error:
        raise ModuleNotFoundError(
            f"{purpose} needs {error.name}, from the extra '{extra}'. "
            f'In a clone of arcade_envs, run: pip install ".[{extra}]"',
            name=error.name,
        ) from error
