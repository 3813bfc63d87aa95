"""Play-outs as in the solver's play_outs.py, but in Python, so that a subclass can make the guesses."""

from collections.abc import Iterator

import numpy as np

from arcade_envs.minesweeper.solver.count.certainty import open_safe_cells
from arcade_envs.minesweeper.solver.count.counting import count, is_interior
from arcade_envs.minesweeper.solver.count.ledger import workspace
from arcade_envs.minesweeper.solver.count.position import (
    copy_position,
    list_clues,
    new_position,
    sum_everywhere,
)
from arcade_envs.minesweeper.solver.sampling import draw_regions, new_stream


class Lines:
    def __init__(self, rows: int, cols: int, rng: np.random.Generator) -> None:
        self.shape, self.stream = (rows, cols), new_stream(int(rng.integers(2**63)))
        self.position, self.ledger = workspace(rows, cols)
        self.order = np.empty(0, np.int64)
        """The interior's mines go to the first of these cells, so a board that is drawn again stays alike."""
        self.values: dict[bytes, float] = {}

    def guess(self, board: np.ndarray) -> float:
        """The chance to win from a position with no safe cell."""
        raise NotImplementedError

    def deal(self) -> np.ndarray:
        position, ledger = self.position, self.ledger
        list_clues(position)
        count(position, ledger)
        board = position.mine.copy()
        left = position.tally["mines"] - draw_regions(ledger, self.stream, board)
        board[self.order[is_interior(position, ledger)[self.order]][:left]] = 1
        return board

    def open(self, cell: int, board: np.ndarray) -> float:
        """The chance to win, given that the cell is safe."""
        position = self.position
        position.unknown[cell], position.safe[cell] = 0, 1
        if board[cell]:
            board = self.deal()
        numbers = np.zeros_like(board)
        sum_everywhere(board, position.stride, numbers)
        open_safe_cells(position, self.ledger, numbers, 2**62)
        key = position.opened.tobytes() + board.tobytes()  # lines that meet again share their result
        if key not in self.values:
            self.values[key] = self.guess(board) if position.unknown.any() else 1.0
        return self.values[key]

    def each(self, cells: np.ndarray) -> Iterator[int]:
        """The cells, with the position put back after each."""
        start = new_position(*self.shape)
        copy_position(self.position, start)
        for cell in cells:
            yield cell
            copy_position(start, self.position)
