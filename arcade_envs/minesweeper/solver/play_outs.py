"""Guesses played to the end of the game, all on the same boards, drawn from those that fit the position.

A play-out never dies. Its result is multiplied by each guess's exact safety, the board is drawn again if the
cell held a mine, and the endgame search supplies the last factor. That is an unbiased estimate of the chance
to win, with far less noise than a win or a loss.
"""

from dataclasses import dataclass
from typing import Any

import numpy as np

from arcade_envs import random
from arcade_envs.minesweeper.solver.bundle import Bundle
from arcade_envs.minesweeper.solver.certainty import open_safe_cells
from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.counting import count
from arcade_envs.minesweeper.solver.endgame import best_chance, list_last_cells
from arcade_envs.minesweeper.solver.game_tree import Tree, this_threads_tree
from arcade_envs.minesweeper.solver.ledger import COUNTED, INTERIOR, Ledger, record
from arcade_envs.minesweeper.solver.position import (
    NO_CELL,
    Position,
    copy_plane,
    copy_position,
    list_clues,
    new_position,
    settle_safe,
    sum_everywhere,
)
from arcade_envs.minesweeper.solver.quick_guess import COUNTS, Notes, new_notes, quick_guess
from arcade_envs.minesweeper.solver.sampling import draw, draw_regions, new_stream

_ENDGAME_LAYOUTS, _ENDGAME_WORK = 300, 100_000
_MEMO_BITS = 15
_MEMO = record(key="u8", chance="f8", cell="i8")

_number = inline(random.number)


@dataclass(frozen=True)
class Table(Bundle):
    start: Position
    position: Position
    """Where a play-out has got to."""
    ledger: Ledger
    tree: Tree
    notes: Notes
    order: np.ndarray
    """The unknown cells. The interior's mines go to its first, so a board that is drawn again stays alike."""
    dealt: np.ndarray
    board: np.ndarray
    numbers: np.ndarray
    stream: np.ndarray
    memo: np.ndarray
    """What was found for a position, or for a position and a board. Lines often meet again."""
    tally: Any
    """The `work_left`."""


def new_table(start: Position, ledger: Ledger, work: int) -> Table:
    """For play-outs that together take about `work`. They never vary, and they leave `start` alone."""
    size = len(start.unknown)
    position = new_position(size // start.stride - 2, start.stride - 2)
    dealt, board, numbers = np.zeros((3, size), np.int8)
    return Table(
        *(start, position, ledger, this_threads_tree(), new_notes(start)),
        *(np.flatnonzero(start.unknown), dealt, board, numbers, new_stream(0)),
        memo=np.zeros(2**_MEMO_BITS, _MEMO),
        tally=np.array([(work,)], record(work_left="i8"))[0],
    )


@kernel
def play_out(table: Table, cells: np.ndarray, results: np.ndarray) -> int:
    """Fill a row per board with each cell's chance to win if it is safe. Returns the rows that were done."""
    order = table.order
    for row in range(len(results)):
        for i in range(len(order)):  # Fisher-Yates
            j = int(draw(table.stream) * (i + 1))
            order[i], order[j] = order[j], order[i]
        copy_position(table.start, table.position)
        _deal(table)
        copy_plane(table.board, table.dealt)
        for index in range(len(cells)):
            copy_position(table.start, table.position)
            copy_plane(table.dealt, table.board)
            results[row, index] = _chance_after(table, cells[index])
        if table.tally.work_left <= 0:
            return row
    return len(results)


@kernel
def _deal(table: Table) -> None:
    position, ledger = table.position, table.ledger
    list_clues(position)
    if count(position, ledger) != COUNTED:
        table.tally.work_left = 0
        return
    copy_plane(position.mine, table.board)
    left = position.tally.mines - draw_regions(ledger, table.stream, table.board)
    for cell in table.order:
        if left > 0 and position.unknown[cell] and ledger.group_of[cell] == INTERIOR:
            table.board[cell] = 1
            left -= 1


@kernel
def _chance_after(table: Table, cell: int) -> float:
    """The chance to win, given that the cell is safe. It means nothing once no work is left."""
    position, ledger, tally = table.position, table.ledger, table.tally
    settle_safe(position, cell)
    if table.board[cell]:
        _deal(table)
    sum_everywhere(table.board, position.stride, table.numbers)
    tally.work_left -= open_safe_cells(position, ledger, table.numbers, tally.work_left)
    if tally.work_left <= 0 or ledger.tally.outcome != COUNTED:
        tally.work_left = 0
        return 0.0
    if position.tally.unknown == 0:
        return 1.0

    list_clues(position)
    seen, hidden = _fingerprints(table)
    memo = table.memo[seen >> np.uint64(64 - _MEMO_BITS)]
    if memo.key != seen:
        memo.key, (memo.cell, memo.chance) = seen, _decide(table)
    guess, chance = memo.cell, memo.chance
    if guess == NO_CELL:
        return chance
    memo = table.memo[hidden >> np.uint64(64 - _MEMO_BITS)]
    if memo.key != hidden:
        memo.chance, memo.key = chance * _chance_after(table, guess), hidden
    return memo.chance


@inline
def _fingerprints(table: Table) -> tuple[np.uint64, np.uint64]:
    """Of what the player sees, and of that together with the board."""
    position = table.position
    seen, mines = np.uint64(position.tally.mines), np.uint64(0)
    for cell in table.order:
        bits = _number(np.uint64(9), np.uint64(cell)) * np.uint64(position.unknown[cell])
        seen += bits
        mines += bits * np.uint64(table.board[cell])
    for clue in position.clues[: position.tally.clues]:
        seen += _number(np.uint64(position.need[clue]), np.uint64(clue))
    return seen, _number(seen, mines)


@inline
def _decide(table: Table) -> tuple[int, float]:
    """A guess and its safety, or NO_CELL and the exact chance to win."""
    position, ledger, tree = table.position, table.ledger, table.tree
    layouts, work = _ENDGAME_LAYOUTS, _ENDGAME_WORK
    cells = list_last_cells(position, ledger, tree, layouts)
    if cells > 0:
        tree.tally.work_left = work
        chance = best_chance(position, tree, tree.cells[:cells], position.tally.mines, layouts, work)
        table.tally.work_left -= work - tree.tally.work_left
        if chance > 0:
            return NO_CELL, chance
    table.tally.work_left -= COUNTS * (ledger.tally.work + len(position.unknown) // 8)
    return quick_guess(position, ledger, table.notes)
