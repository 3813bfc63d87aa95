"""The RAWVF replay: `Key: Value` lines, `Board:` and rows of `*` and `0`, then `Events:` of the mouse."""

import re
from itertools import takewhile

import numpy as np

from arcade_envs.minesweeper.formats.footage import Footage
from arcade_envs.minesweeper.formats.lines import Line, check_mines, first_lines, numbered_lines, read_section
from arcade_envs.minesweeper.formats.mouse_events import ClassicGame

_ALPHABET = {"0": 0, ".": 0, "*": 1}
_BODY = re.compile(r"board:|events:|\**0[0*]*", re.IGNORECASE)  # without any, the fields are a grid's title
_BUTTON = re.compile(r"\S+\s+([lrm][cr]|sc)\b", re.IGNORECASE)
_EVENT = re.compile(
    r"(-?\d{1,9}(?:[.,]\d+)?)\s+\w+\s+(?:(-?\d{1,9})\s+(-?\d{1,9})\s*)?(?:\(\s*(-?\d{1,9})\s+(-?\d{1,9})\s*\).*)?"
)


def recognises(head: list[Line]) -> bool:
    has_size = any(line.field[0] in ("width", "height") for line in head)
    return has_size and any(_BODY.fullmatch(line.cells) for line in head)


def parse(text: str) -> np.ndarray:
    lines = first_lines(text)
    header = _header(lines)
    if len(header) == len(lines):
        raise lines[-1].error("the replay ends without a 'Board:' line")
    body = list(takewhile(lambda line: line.cells.lower() != "events:", lines[len(header) :]))
    cells, total = read_section(header, body, _ALPHABET)
    if total:
        check_mines(*total, cells)
    return cells.astype(bool)


def parse_footage(text: str) -> Footage:
    board, header = parse(text), _header(first_lines(text))
    fields = dict(line.field for line in header)
    square = fields.get("squaresize", "16")
    if not re.fullmatch(r"[1-9]\d{0,3}", square):
        raise ValueError(f"SquareSize must be a number of pixels, not {square[:20]!r}")
    game = ClassicGame(
        board,
        question_marks=fields.get("questionmarks", fields.get("marks", "")).lower() == "on",
        click_chords=fields.get("superclick", "").lower() == "on",
    )
    for line in numbered_lines(text):
        if line.number > header[-1].number and (button := _BUTTON.match(line.text)):
            event = _EVENT.fullmatch(line.text)
            if not event or not (event[2] or event[4]):
                raise line.error(f"expected an event such as '1.25 lc 2 1 (24 8)', not {line.text[:40]!r}")
            seconds, col, row, x, y = event.groups()
            cell = (int(y) // int(square), int(x) // int(square)) if x else (int(row) - 1, int(col) - 1)
            game.follow(float(seconds.replace(",", ".")), button[1].lower(), *cell)
    return Footage(board, fields.get("player", ""), game.clicks, game.click_count)


def _header(lines: list[Line]) -> list[Line]:
    return list(takewhile(lambda line: line.cells.lower() != "board:", lines))
