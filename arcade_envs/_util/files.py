"""Output files that are checked before the work, and are never left half written."""

import os
import tempfile
import uuid
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path


def check_writable(destination: str | os.PathLike[str]) -> None:
    path = Path(destination)
    if path.is_dir():
        raise IsADirectoryError(f"cannot write {path}: it is a folder")
    try:
        if not _is_device(path):
            tempfile.TemporaryFile(dir=path.resolve().parent).close()
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None


@contextmanager
def replacing(destination: str | os.PathLike[str]) -> Iterator[Path]:
    """A path to write, which then takes the place of `destination`."""
    check_writable(destination)
    if _is_device(Path(destination)):
        yield Path(destination)
        return
    path = Path(destination).resolve()
    draft = path.with_name(f".{uuid.uuid4().hex}{path.suffix}")
    try:
        yield draft
        draft.replace(path)
    finally:
        draft.unlink(missing_ok=True)


def _is_device(path: Path) -> bool:
    """Such as /dev/stdout, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
