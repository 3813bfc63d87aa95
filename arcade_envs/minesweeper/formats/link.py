"""The `?b=...&m=...` link: `b` is the size, and `m` holds a bit per cell, five to a base-32 digit."""

import re
from collections.abc import Iterator

import numpy as np

from arcade_envs.minesweeper.formats.lines import Line, check_size, numbered_lines

_PRESETS = {"1": (9, 9), "2": (16, 16), "3": (16, 30)}
_DIGITS = "0123456789abcdefghijklmnopqrstuv"
_PARAMETER = re.compile(r"(?:^|[?&;#])([bm])=(\w*)", re.IGNORECASE)


def recognises(head: list[Line]) -> bool:
    return any(_PARAMETER.search(line.text) for line in head)


def parse(text: str) -> Iterator[tuple[Line, np.ndarray]]:
    """The board of each line that has a link."""
    return ((line, _board(line)) for line in numbered_lines(text) if _PARAMETER.search(line.text))


def _board(line: Line) -> np.ndarray:
    found = set(_PARAMETER.findall(line.text.lower()))
    parameters = dict(found)
    if len(found) > len(parameters):
        raise line.error("it has more than one link; give each a line of its own")
    if missing := {"b", "m"} - parameters.keys():
        raise line.error(f"the link has no {min(missing)}=")
    rows, cols = _size(line, parameters["b"])
    digits, needed = parameters["m"], -(-rows * cols // 5)
    if strangers := set(digits) - set(_DIGITS):
        raise line.error(f"m= holds {min(strangers)!r}; allowed: 0 to 9 and a to v")
    if len(digits) != needed:
        raise line.error(f"m= has {len(digits)} digits, but {rows} rows and {cols} columns need {needed}")
    values = np.array([_DIGITS.index(digit) for digit in digits], np.uint8)
    bits = np.unpackbits(values[:, None], axis=1)[:, 3:].ravel().astype(bool)
    if bits[rows * cols :].any():
        raise line.error("the last digit of m= puts a mine beyond the last cell")
    return bits[: rows * cols].reshape(rows, cols)


def _size(line: Line, text: str) -> tuple[int, int]:
    if text in _PRESETS:
        return _PRESETS[text]
    half = len(text) // 2  # an odd digit goes to the height, as in JSMinesweeper
    if not (1 <= half <= 9 and text.isdecimal()):
        raise line.error(f"b= must be 1, 2, 3, or the width and then the height, not {text[:20]!r}")
    rows, cols = int(text[half:]), int(text[:half])
    check_size(line, rows, cols)
    return rows, cols
