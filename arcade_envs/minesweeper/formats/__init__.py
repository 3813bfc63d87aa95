"""Readers for the files that players exchange. A file's content tells its format, whatever its name."""

import os
import re
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

import numpy as np

from arcade_envs.minesweeper.formats import grid, link, mbf, mine_file, rawvf
from arcade_envs.minesweeper.formats.lines import Line, decode, numbered_lines

__all__ = ["MAX_FILE_BYTES", "read_board", "read_position"]

MAX_FILE_BYTES = 16 * 2**20

Source = str | os.PathLike[str]
_PASTED = re.compile(r".*\b[bm]=.*|\s*([0-9a-f]{2}\s+){3,}[0-9a-f]{2}\s*", re.IGNORECASE | re.DOTALL)


def read_board(source: Source) -> np.ndarray:
    """The mines of a text grid, an MBF, a RAWVF replay or a link, as bool (rows, cols).

    `source` is a path, or the text of a link or of an MBF in hex. A broken board raises ValueError.
    """
    if isinstance(source, str) and _PASTED.fullmatch(source) and not os.path.exists(source):  # noqa: PTH110
        with _errors_about("the pasted board"):  # Path.exists, above, would raise on so long a name
            return _board_in(numbered_lines(source))
    with _errors_about(source):
        data = _read(source)
        return mbf.from_bytes(data) if mbf.is_binary(data) else _board_in(numbered_lines(decode(data)))


def read_position(source: Source) -> tuple[np.ndarray, int]:
    """The grid of a `.mine` file, in the codes of `obs_type="grid"`, and its total of mines."""
    with _errors_about(source):
        return mine_file.parse(numbered_lines(decode(_read(source))))


def _board_in(lines: list[Line]) -> np.ndarray:
    for text_format in (rawvf, link, grid, mbf):
        if text_format.recognises(lines):
            return text_format.parse(lines)
    if mine_file.recognises(lines):
        raise ValueError("it holds a position, which hides its mines, and not a board; `solve` reads those")
    raise lines[0].error(
        "expected a board: rows of '*' and '.', a RAWVF replay, an MBF or a ?b=...&m=... link"
    )


def _read(source: Source) -> bytes:
    with Path(source).open("rb") as file:
        data = file.read(MAX_FILE_BYTES + 1)
    if len(data) > MAX_FILE_BYTES:
        raise ValueError(f"a file may have at most {MAX_FILE_BYTES >> 20} MiB")
    return data


@contextmanager
def _errors_about(source: Source) -> Iterator[None]:
    try:
        yield
    except ValueError as error:
        raise ValueError(f"{source}: {error}") from None
