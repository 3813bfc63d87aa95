"""The text grid: one line per row, with `*`, `x` or `1` for a mine."""

import numpy as np

from arcade_envs.minesweeper.formats import mbf, typed
from arcade_envs.minesweeper.formats.lines import Line, check_clues, check_mines, read_rows

_SYMBOLS = ".*xX012345678"
_SAFE, _MINE = 9, 10  # above the clues


def recognises(head: list[Line]) -> bool:
    rows = [line for line in head if typed.is_row(line, _SYMBOLS) and not mbf.is_hex(line)]
    if any(not {"*", "."}.isdisjoint(line.raw) for line in rows):
        return True
    return sum(len(line.raw) for line in rows) > sum(len(line.raw) for line in head if mbf.is_hex(line))


def parse(text: str) -> np.ndarray:
    rows, total = typed.find_table(text.replace("…", "..."), _SYMBOLS)  # as word processors save it
    used = set().union(*(row.raw for row in rows))
    alphabet = {".": _SAFE} | dict.fromkeys("*" if used.isdisjoint("xX") or "*" in used else "xX", _MINE)
    if used <= {"0", "1", typed.EMPTY}:
        alphabet = {"0": _SAFE, "1": _MINE}
    elif used.isdisjoint("12345678"):
        alphabet["0"] = _SAFE
    else:
        alphabet |= {str(clue): clue for clue in range(9)}
    if used.isdisjoint(".0"):
        alphabet[typed.EMPTY] = _SAFE
    cells = read_rows(rows, len(rows[0].raw), alphabet)
    board = cells == _MINE
    if cells.min() < _SAFE:
        check_clues(rows, cells, board)
    if total:
        check_mines(*total, board)
    return board
