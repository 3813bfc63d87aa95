"""Output files that are checked before the work, and are never left half written."""

import os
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
            _probe(path.resolve().parent)
    except OSError as error:
        raise type(error)(f"cannot write {path}: {error.strerror}") from None


def writable_folder(folder: Path) -> bool:
    """Create the folder if need be, and say whether it takes new files."""
    try:
        folder.mkdir(parents=True, exist_ok=True)
        _probe(folder)
    except OSError:
        return False
    return True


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


def _probe(folder: Path) -> None:
    # Not `tempfile`, which on Windows retries for hours where it has no permission (CPython issue 66305).
    path = folder / f".{uuid.uuid4().hex}"
    path.touch()
    path.unlink()


def _is_device(path: Path) -> bool:
    """Such as /dev/stdout, which must be written to and not replaced."""
    return path.exists() and not path.is_file()
