"""The `.mine` position: a `WIDTHxHEIGHTxMINES` line, then the rows as the player sees them."""

import re

import numpy as np

from arcade_envs.minesweeper.codes import FLAG, HIDDEN
from arcade_envs.minesweeper.formats.lines import Line, check_size, read_counted_rows

_ALPHABET = (
    {str(clue): clue for clue in range(9)} | dict.fromkeys("Hhm?", HIDDEN) | dict.fromkeys("FfM", FLAG)
)
_HEADING = re.compile(r"(\d{1,9})[x\u00d7](\d{1,9})[x\u00d7](\d{1,9})", re.IGNORECASE)


def recognises(lines: list[Line]) -> bool:
    return any(_HEADING.fullmatch(line.cells) for line in lines)


def parse(lines: list[Line]) -> tuple[np.ndarray, int]:
    for index, line in enumerate(lines):
        if heading := _HEADING.fullmatch(line.cells):
            cols, rows, mines = map(int, heading.groups())
            check_size(line, rows, cols)
            grid = read_counted_rows(lines[index:], rows, cols, _ALPHABET)
            if mines > (hidden := (grid >= HIDDEN).sum()):
                raise line.error(f"it announces {mines} mines, but only {hidden} cells are not open")
            return grid, mines
    raise lines[0].error("expected a .mine position, which starts with WIDTHxHEIGHTxMINES, such as 30x16x99")
