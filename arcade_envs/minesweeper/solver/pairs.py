"""A rule that compares two clues. It is used only to cut a tangle that is too wide to count."""

from arcade_envs.minesweeper.solver.compiling import inline, kernel
from arcade_envs.minesweeper.solver.position import (
    Position,
    exhaust_rules,
    list_clues,
    neighbours,
    settle_mine,
    settle_safe,
    touches,
)

_MAX_ROUNDS = 8


@kernel
def untangle(position: Position) -> bool:
    """Returns whether any cell was settled.

    If a clue outnumbers another by as many cells as it has to itself, those are all mines, and the cells
    that the other has to itself are safe.
    """
    before = position.tally.unknown
    for _ in range(_MAX_ROUNDS):
        unknown = position.tally.unknown
        for clue in position.clues[: position.tally.clues]:
            for row in range(-2, 3):
                middle = clue + row * position.stride
                for other in range(max(middle - 2, 0), min(middle + 3, len(position.opened))):
                    if position.opened[other] and other != clue:
                        _compare(position, clue, other)
        exhaust_rules(position)
        list_clues(position)
        if position.tally.unknown == unknown:
            break
    return position.tally.unknown < before


@inline
def _compare(position: Position, larger: int, smaller: int) -> None:
    stride, to_itself = position.stride, 0
    for cell in neighbours(larger, stride):
        to_itself += position.unknown[cell] and not touches(cell, smaller, stride)
    if position.need[larger] - position.need[smaller] == to_itself:
        for cell in neighbours(larger, stride):
            if position.unknown[cell] and not touches(cell, smaller, stride):
                settle_mine(position, cell)
        for cell in neighbours(smaller, stride):
            if position.unknown[cell] and not touches(cell, larger, stride):
                settle_safe(position, cell)
