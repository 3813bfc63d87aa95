"""What the text formats share: decoding, numbered lines, and rows of cells."""

import json
from collections.abc import Mapping
from typing import NamedTuple

import numpy as np

from arcade_envs.minesweeper.codes import MAX_CELLS, MAX_SIDE

MAX_LINES = 1_000_000

# Padding, a byte order mark, a zero-width space and the end of a DOS file.
_INVISIBLE = dict.fromkeys(map(ord, "\0\ufeff\u200b\x1a"))


class Line(NamedTuple):
    number: int
    text: str

    @property
    def cells(self) -> str:
        """The text without the spaces that some people put between cells."""
        return "".join(self.text.split())

    def error(self, cause: str) -> ValueError:
        return ValueError(f"line {self.number}: {cause}")


def decode(data: bytes) -> str:
    """Everything that matters is ASCII, so a title or a name in an unknown encoding may come out garbled."""
    return data.decode(json.detect_encoding(data), errors="replace")


def numbered_lines(text: str) -> list[Line]:
    """The lines that are not blank, stripped."""
    # Not `splitlines`, which also splits at characters that a garbled name may hold.
    lines = text.translate(_INVISIBLE).replace("\r\n", "\n").replace("\r", "\n").split("\n", MAX_LINES)
    if len(lines) > MAX_LINES:
        raise ValueError(f"a file may have at most {MAX_LINES:,} lines")
    kept = [Line(number, line) for number, line in enumerate(map(str.strip, lines), 1) if line]
    if not kept:
        raise ValueError("the file is empty")
    return kept


def check_size(line: Line, rows: int, cols: int) -> None:
    if not (1 <= rows <= MAX_SIDE and 1 <= cols <= MAX_SIDE and rows * cols <= MAX_CELLS):
        raise line.error(
            f"a board has 1 to {MAX_SIDE:,} rows and columns and at most {MAX_CELLS:,} cells, "
            f"not {rows:,} rows and {cols:,} columns"
        )


def is_row(line: Line, cols: int, alphabet: Mapping[str, int]) -> bool:
    return len(line.cells) == cols and set(line.cells) <= alphabet.keys()


def read_rows(lines: list[Line], cols: int, alphabet: Mapping[str, int]) -> np.ndarray:
    """One row a line, with each character replaced by its value in `alphabet`, as int8."""
    for line in lines:
        if rest := line.cells.lstrip("".join(alphabet)):
            column = len(line.cells) - len(rest)
            raise line.error(f"cell {column + 1} is {rest[0]!r}; allowed: {' '.join(alphabet)}")
        if len(line.cells) != cols:
            raise line.error(f"this row has {len(line.cells)} cells, but the board is {cols} wide")
    cells = "".join(line.cells for line in lines).translate(str.maketrans(dict(alphabet)))
    return np.frombuffer(cells.encode("ascii"), np.int8).reshape(len(lines), cols).copy()


def read_counted_rows(lines: list[Line], rows: int, cols: int, alphabet: Mapping[str, int]) -> np.ndarray:
    """The `rows` rows under the heading `lines[0]`. Anything but one more row may follow them."""
    cells = read_rows(lines[1 : rows + 1], cols, alphabet)
    if len(cells) < rows:
        raise lines[-1].error(f"the board ends after {len(cells)} of its {rows} rows")
    for line in lines[rows + 1 : rows + 2]:
        if is_row(line, cols, alphabet):
            raise line.error(f"this is row {rows + 1}, but the board is {rows} high")
    return cells
