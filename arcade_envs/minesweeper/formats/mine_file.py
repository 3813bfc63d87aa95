"""The `.mine` file: a `WIDTHxHEIGHTxMINES` line, then the rows as the player sees them."""

import re

import numpy as np

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.formats.lines import (
    Line,
    check_clues,
    check_size,
    first_lines,
    read_counted_rows,
    read_rows,
)

ALPHABET = {str(clue): clue for clue in range(9)} | dict.fromkeys("Hhm?", HIDDEN) | dict.fromkeys("FfM", FLAG)
_HEADING = re.compile(r"(\d{1,9})[x\u00d7](\d{1,9})[x\u00d7](\d{1,9})", re.IGNORECASE)


def recognises(head: list[Line]) -> bool:
    """Other grids may stand under the same heading."""
    rows = _section(head)[1:]
    return bool(_section(head)) and not (rows and re.search(r"[.*#x,;]", rows[0].raw))


def hides_cells(head: list[Line]) -> bool:
    return recognises(head) and any(re.fullmatch(r"\d*[HhmFfM?][\dHhmFfM?]*", line.cells) for line in head)


def parse(text: str) -> tuple[np.ndarray, int]:
    section = _section(first_lines(text))
    cols, rows, mines = map(int, re.findall(r"\d+", section[0].cells))
    check_size(section[0], rows, cols)
    grid = read_counted_rows(section, rows, cols, ALPHABET)
    if mines > (hidden := (grid >= HIDDEN).sum()):
        raise section[0].error(f"it announces {mines} mines, but only {hidden} cells are not open")
    return grid, mines


def parse_board(text: str) -> np.ndarray:
    grid, mines = parse(text)
    rows = _section(first_lines(text))[1 : len(grid) + 1]
    board = read_rows(rows, grid.shape[1], {symbol: symbol in "mM" for symbol in ALPHABET}).astype(bool)
    if board.sum() != mines:
        raise ValueError(
            f"it holds a position and not a board: 'm' and 'M' mark {board.sum()} cells, but it has "
            f"{mines} mines. `solve` reads positions"
        )
    check_clues(rows, grid, board)
    return board


def text_of(grid: np.ndarray, mines: int) -> str:
    """The format has no sign for an exploded mine, which is written as a flag."""
    signs = {HIDDEN: "H", QUESTION: "H", FLAG: "F", EXPLODED: "F"}
    rows = ("".join(signs.get(code, str(code)) for code in row) + "\n" for row in grid.tolist())
    return f"{grid.shape[1]}x{grid.shape[0]}x{mines}\n{''.join(rows)}"


def _section(lines: list[Line]) -> list[Line]:
    return next((lines[index:] for index, line in enumerate(lines) if _HEADING.fullmatch(line.cells)), [])
