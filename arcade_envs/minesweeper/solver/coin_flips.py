"""50/50s: two layouts that no cell will ever tell apart.

The two differ by a swap of mines within a few cells. They are twins if every cell that would count them
differently, a witness, is itself a mine or off the board. A coin flip that must come is best taken at once,
since its result may help elsewhere.
"""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours, sum_at


def chained_flip(position: Position) -> int:
    """A cell of a certain 50/50 of any length, or NO_CELL. Its links are clues with one mine in two cells."""
    side, visited = np.zeros((2, len(position.unknown)), np.int8)
    return _find_chain(position, side, visited, np.empty(len(side), np.int64))


@kernel
def _find_chain(position: Position, side: np.ndarray, visited: np.ndarray, chain: np.ndarray) -> int:
    for clue in position.clues[: position.tally.clues]:
        for start in neighbours(clue, position.stride):
            if position.unknown[start] and not visited[start]:
                length = _follow_chain(position, start, side, chain)
                if length > 1 and _has_no_witness(position, side, chain[:length]):
                    return start
                for cell in chain[:length]:
                    side[cell], visited[cell] = 0, 1
    return NO_CELL


@inline
def _follow_chain(position: Position, start: int, side: np.ndarray, chain: np.ndarray) -> int:
    """List the cells linked to `start`, with `side` 1 for those that equal it and -1 for the others."""
    chain[0], side[start], done, length = start, 1, 0, 1
    while done < length:
        cell = chain[done]
        done += 1
        for clue in neighbours(cell, position.stride):
            if position.opened[clue] and sum_at(position.unknown, clue, position.stride) == 2:
                for other in neighbours(clue, position.stride):
                    if position.unknown[other] and side[other] == 0:
                        chain[length], side[other] = other, -side[cell]
                        length += 1
    return length


@inline
def _has_no_witness(position: Position, side: np.ndarray, chain: np.ndarray) -> bool:
    balance = 0  # the mine total is a witness too
    for cell in chain:
        balance += side[cell]
        for other in neighbours(cell, position.stride):
            outside = side[other] == 0 and (position.opened[other] or position.unknown[other])
            if outside and sum_at(side, other, position.stride) != 0:
                return False
    return balance == 0
