"""Boards that can be won by logic alone.

Random layouts are drawn until one passes, so every no-guess layout that the first-click rule allows is
equally likely. The test is exact certainty and nothing else: no guessing heuristic can change the result.
"""

import numpy as np

from arcade_envs import random
from arcade_envs._util.checks import one_of, whole_number
from arcade_envs.minesweeper.codes import FIRST_CLICKS, HIDDEN, MAX_SIDE
from arcade_envs.minesweeper.grids import check_shape
from arcade_envs.minesweeper.solver.compiling import fragment, routine
from arcade_envs.minesweeper.solver.count.certainty import open_safe_cells
from arcade_envs.minesweeper.solver.count.ledger import Ledger, workspace
from arcade_envs.minesweeper.solver.count.position import (
    Position,
    cell_at,
    list_clues,
    load,
    on_the_board,
    sum_everywhere,
)

_MAX_WORK = 200_000_000

_number, _below = fragment(random.number), fragment(random.below)


def find_board(
    rows: int, cols: int, mines: int, row: int, col: int, first_click: str, key: int
) -> np.ndarray:
    """Mines, as bool (rows, cols), such that opening (row, col) and then only certain cells wins.

    The same arguments always give the same board. Raises ValueError if none turns up within the work limit.
    """
    rows, cols = whole_number("rows", rows, 1, MAX_SIDE), whole_number("cols", cols, 1, MAX_SIDE)
    check_shape(rows, cols)
    one_of("first_click", first_click, FIRST_CLICKS)
    row, col = whole_number("row", row, 0, rows - 1), whole_number("col", col, 0, cols - 1)
    key = whole_number("key", key, 0, 2**64 - 1)

    # A first click on a mine is no win, so "any" has the same boards as "safe".
    reach = 1 if first_click == "zero" else 0
    allowed = np.zeros((rows + 2, cols + 2), bool)
    allowed[1:-1, 1:-1] = True
    allowed[row + 1 - reach : row + 2 + reach, col + 1 - reach : col + 2 + reach] = False
    cells = np.flatnonzero(allowed)
    mines = whole_number("mines", mines, 0, len(cells))

    position, ledger = workspace(rows, cols)
    blank, start = np.full((rows, cols), HIDDEN, np.int8), cell_at(row, col, position.stride)
    board, numbers = np.zeros((2, allowed.size), np.int8)
    if not _draw_until_solvable(position, ledger, blank, start, cells, mines, np.uint64(key), board, numbers):
        raise ValueError(
            f"found no no-guess board of {rows} x {cols} with {mines} mines and first_click={first_click!r} "
            "within the work limit; use fewer mines"
        )
    return on_the_board(position, board).astype(bool)


@routine
def _draw_until_solvable(
    position: Position,
    ledger: Ledger,
    blank: np.ndarray,
    start: int,
    cells: np.ndarray,
    mines: int,
    key: np.uint64,
    board: np.ndarray,
    numbers: np.ndarray,
) -> bool:
    drawn = work = 0
    while work < _MAX_WORK:
        for i in range(mines):  # the start of a Fisher-Yates shuffle
            j = i + np.int64(_below(_number(key, np.uint64(drawn + i)), np.uint64(len(cells) - i)))
            cells[i], cells[j] = cells[j], cells[i]
            board[cells[i]] = 1
        drawn += mines
        sum_everywhere(board, position.stride, numbers)

        load(position, blank, mines)
        position.unknown[start], position.safe[start] = 0, 1
        work += mines + open_safe_cells(position, ledger, numbers, _MAX_WORK - work)
        list_clues(position)
        if position.tally.unknown == position.tally.mines:
            return True
        for cell in cells[:mines]:
            board[cell] = 0
    return False
