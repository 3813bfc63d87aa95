"""What players measure about a board."""

import numpy as np

from arcade_envs.minesweeper.rules import count_clues
from arcade_envs.minesweeper.state import neighbour_table


def clues_of(board: np.ndarray) -> np.ndarray:
    """The number that each safe cell of a bool (rows, cols) board shows, and `state.MINE` at a mine."""
    return count_clues(neighbour_table(*board.shape), board.reshape(1, -1)).reshape(board.shape)


def three_bv(board: np.ndarray, opened: np.ndarray | None = None) -> int:
    """The fewest reveals that clear a board: one per opening, and one per number that touches none.

    With the mask `opened`, only those that a game has done.
    """
    neighbours, zeros = neighbour_table(*board.shape), clues_of(board).ravel() == 0
    done = ~board.ravel() if opened is None else opened.ravel()
    clicks = int((done & ~zeros & ~zeros[neighbours].any(axis=1)).sum())
    unseen = set(np.flatnonzero(zeros).tolist())
    while unseen:
        opening = [unseen.pop()]
        for cell in opening:
            reached = unseen.intersection(neighbours[cell].tolist())
            unseen -= reached
            opening += reached
        clicks += bool(done[neighbours[opening]].all() and done[opening].all())
    return clicks
