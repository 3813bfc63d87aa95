"""A position without a size line: the picture of `render_mode="ansi"`, or the bare rows of a `.mine`."""

import re

import numpy as np

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.formats import mine_file, typed
from arcade_envs.minesweeper.formats.lines import Line, head_of, read_rows

_ANSI = {str(clue): clue for clue in range(9)} | {".": 0, "?": QUESTION, "X": EXPLODED}
_ANSI |= dict.fromkeys("#*", HIDDEN) | dict.fromkeys("F!", FLAG)
_STATUS = re.compile(r"mines\s+(\d{1,9})\s+steps\s+\d+\s+(?:playing|won|lost)", re.IGNORECASE)


def recognises(head: list[Line]) -> bool:
    return _is_ansi(head) or any(
        typed.is_row(line, "".join(mine_file.ALPHABET)) and not line.cells.isdecimal() for line in head
    )


def parse(text: str) -> tuple[np.ndarray, int | None]:
    head = head_of(text)
    alphabet = _ANSI if _is_ansi(head) else mine_file.ALPHABET
    status = next((found for line in head if (found := _STATUS.fullmatch(line.text))), None)
    rows, total = typed.find_table(text.replace(status[0], "", 1) if status else text, "".join(alphabet))
    grid = read_rows(rows, len(rows[0].raw), alphabet)
    if status:  # its counter shows the mines less the flags
        return grid, int(status[1]) + int((grid == FLAG).sum())
    return grid, total[1] if total else None


def _is_ansi(head: list[Line]) -> bool:
    rows = [line for line in head if typed.is_row(line, "".join(_ANSI))]
    has_status = any(_STATUS.fullmatch(line.text) for line in head)
    return bool(rows) and (has_status or any("#" in line.raw for line in rows))
