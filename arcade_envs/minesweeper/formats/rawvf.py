"""The board of a RAWVF replay: `Key: Value` lines, then `Board:` and rows of `*` and `0`."""

import re
from itertools import takewhile

import numpy as np

from arcade_envs.minesweeper.formats.lines import Line, check_size, read_counted_rows

_ALPHABET = {"0": 0, ".": 0, "*": 1}
_SIZE_FIELD = re.compile(r"(width|height|mines)\s*:\s*(.*)", re.IGNORECASE)
_BODY = re.compile(r"board:|events:|\**0[0*]*", re.IGNORECASE)  # without any, the fields are a grid's title


def recognises(lines: list[Line]) -> bool:
    names = {field[1].lower() for line in lines if (field := _SIZE_FIELD.match(line.text))}
    return bool(names - {"mines"}) and any(_BODY.fullmatch(line.cells) for line in lines)


def parse(lines: list[Line]) -> np.ndarray:
    header = list(takewhile(lambda line: line.cells.lower() != "board:", lines))
    if len(header) == len(lines):
        raise lines[-1].error("the replay ends without a 'Board:' line")
    body = list(takewhile(lambda line: line.cells.lower() != "events:", lines[len(header) :]))
    fields = _size_fields(header)
    for name in ("width", "height"):
        if name not in fields:
            raise body[0].error(f"no '{name.capitalize()}:' line comes before the board")
    (_, cols), (line, rows) = fields["width"], fields["height"]
    check_size(line, rows, cols)
    board = read_counted_rows(body, rows, cols, _ALPHABET).astype(bool)
    line, mines = fields.get("mines", (line, board.sum()))
    if mines != board.sum():
        raise line.error(f"it announces {mines} mines, but the board has {board.sum()}")
    return board


def _size_fields(header: list[Line]) -> dict[str, tuple[Line, int]]:
    fields: dict[str, tuple[Line, int]] = {}
    for line in header:
        if field := _SIZE_FIELD.match(line.text):
            name, value = field[1].lower(), field[2]
            if not (value.isdecimal() and len(value) < 10):
                raise line.error(f"the {name} must be a whole number, not {value[:20]!r}")
            earlier, known = fields.setdefault(name, (line, int(value)))
            if known != int(value):
                raise line.error(f"line {earlier.number} gave the {name} as {known}")
    return fields
