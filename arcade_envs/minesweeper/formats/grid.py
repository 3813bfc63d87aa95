"""The text grid: a line a row, `*` for a mine and `.` otherwise, sometimes under a `rows cols` line."""

import re

import numpy as np

from arcade_envs.minesweeper.formats.lines import Line, check_size, read_rows

_ALPHABET = {".": 0, "*": 1}
_SIZE = re.compile(r"(\d{1,9})[\s,;]+(\d{1,9})(?:[\s,;]+(\d{1,9}))?")


def recognises(lines: list[Line]) -> bool:
    return any(map(_is_mostly_cells, lines))


def parse(lines: list[Line]) -> np.ndarray:
    first, last = _span_of_rows(lines)
    rows, cols = last - first + 1, len(lines[first].cells)
    check_size(lines[first], rows, cols)
    board = read_rows(lines[first : last + 1], cols, _ALPHABET).astype(bool)
    for line in lines[:first]:
        if size := _SIZE.fullmatch(line.text):
            _check_heading(line, size, board)
    return board


def _span_of_rows(lines: list[Line]) -> tuple[int, int]:
    """The indices of the first and the last row. A damaged row must not pass for a title or a note."""
    indices = [index for index, line in enumerate(lines) if _is_mostly_cells(line)]
    first, last = indices[0], indices[-1]
    length = len(lines[first].text)

    def is_damaged_row(index: int) -> bool:
        text = lines[index].text if 0 <= index < len(lines) else ""
        return len(text) == length and " " not in text and not _ALPHABET.keys().isdisjoint(text)

    return first - is_damaged_row(first - 1), last + is_damaged_row(last + 1)


def _is_mostly_cells(line: Line) -> bool:
    return 2 * (line.text.count(".") + line.text.count("*")) > len(line.cells)


def _check_heading(line: Line, size: re.Match[str], board: np.ndarray) -> None:
    rows, cols = board.shape
    if (int(size[1]), int(size[2])) != (rows, cols):
        raise line.error(f"it announces {size[1]} rows and {size[2]} columns, but {rows} and {cols} follow")
    if size[3] and int(size[3]) != board.sum():
        raise line.error(f"it announces {size[3]} mines, but the board has {board.sum()}")
