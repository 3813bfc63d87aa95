"""Metasweeper's `.board`: `key: value` lines, the board under `[real]`, the position under `[view]`."""

from itertools import takewhile

import numpy as np

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN
from arcade_envs.minesweeper.formats.lines import Line, check_clues, check_mines, first_lines, read_section

_CLUES = {str(clue): clue for clue in range(9)}
_REAL = _CLUES | dict.fromkeys("*💣", EXPLODED)
_VIEW = _CLUES | dict.fromkeys("U?@*⬜❓💣", HIDDEN) | dict.fromkeys("F#🚩❌", FLAG)
_VIEW |= dict.fromkeys("X💥", EXPLODED)


def recognises(head: list[Line]) -> bool:
    return any(map(_is_heading, head))


def parse_board(text: str) -> np.ndarray:
    header, section = _split(text, "[real]")
    cells, total = read_section(header, section, _REAL)
    board = cells == EXPLODED
    check_clues(section[1:], cells, board)
    if total:
        check_mines(*total, board)
    return board


def parse(text: str) -> tuple[np.ndarray, int | None]:
    grid, total = read_section(*_split(text, "[view]"), _VIEW)
    return grid, total[1] if total else None


def _split(text: str, heading: str) -> tuple[list[Line], list[Line]]:
    lines = first_lines(text.replace("\ufe0f", "").replace("\u20e3", ""))  # which make an emoji of a digit
    for index, line in enumerate(lines):
        if line.cells.lower() == heading:
            return list(takewhile(lambda line: not _is_heading(line), lines)), lines[index:]
    raise ValueError(f"this .board file has no {heading} section")


def _is_heading(line: Line) -> bool:
    return line.cells.lower() in ("[real]", "[view]")
