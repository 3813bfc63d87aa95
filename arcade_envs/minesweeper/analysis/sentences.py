"""A step of a proof as one sentence, in ASCII, with rows and columns counted from 0."""

from collections.abc import Sequence

import numpy as np

from arcade_envs._util.words import counted
from arcade_envs.minesweeper.analysis.clues import TOTAL, Clue
from arcade_envs.minesweeper.grids import Cell

_MOST_NAMED = 12
_ALL_ITS_MINES = {0: "touches no mine", 1: "has its mine", 2: "has both its mines"}


def named(cell: Cell) -> str:
    return f"row {cell[0]}, column {cell[1]}"


def sentence(grid: np.ndarray, clues: Sequence[Clue], safe: list[int], mines: list[int], goal: int) -> str:
    """`clues` hold what the earlier steps have left of them, with any total last."""

    def name(cell: int) -> str:
        return named(divmod(cell, grid.shape[1]))

    def claim(cells: list[int], of_one: str, of_several: str) -> list[str]:
        names = [name(cell) for cell in sorted(cells, key=lambda cell: cell != goal)]
        return [f"{_listed(names, 'cell')} {of_several if cells[1:] else of_one}"] if cells else []

    numbers = [f"the {grid.flat[clue.at]} at {name(clue.at)}" for clue in clues if clue.at != TOTAL]
    if clues[-1].at == TOTAL:
        reason = _from_the_total(clues[:-1], numbers, clues[-1])
    elif len(clues) == 1:
        reason = _from_one(clues[0], numbers[0], int(grid.flat[clues[0].at]))
    elif len(clues) == 2:
        reason = _from_two(clues[0], clues[1], *numbers)
    else:
        reason = f"nothing else fits {_listed(numbers, 'number')} together"
    claims = claim(mines, "is a mine", "are mines") + claim(safe, "is safe", "are safe")
    return f"{reason[0].upper()}{reason[1:]}, so {', and '.join(claims)}."


def _from_one(clue: Clue, name: str, number: int) -> str:
    if clue.need == 0:
        return f"{name} {_ALL_ITS_MINES.get(number, f'has all {number} of its mines')}"
    need = counted(clue.need, "mine" if clue.need == number else "more mine")
    return f"{name} needs {need} and has only {counted(clue.need, 'cell')} left for {_them(clue.need)}"


def _from_two(larger: Clue, smaller: Clue, name: str, other: str) -> str:
    need = f"{name} still needs {counted(larger.need, 'mine')}"
    if larger.need == smaller.need:
        return f"{need}, and any place for {_them(larger.need)} also fills {other}"
    return f"{need}, and exactly {smaller.need} can lie beside {other}"


def _from_the_total(clues: Sequence[Clue], names: list[str], total: Clue) -> str:
    left = f"the total leaves {counted(total.need, 'mine')} to find"
    if not clues:
        return f"{left} in {counted(len(total.cells), 'cell')}" if total.need else "all the mines are found"
    numbers, taken = _listed(names, "number"), sum(clue.need for clue in clues)
    beside = frozenset().union(*(clue.cells for clue in clues))
    apart = len(beside) == sum(len(clue.cells) for clue in clues)
    if apart and taken == total.need:
        return f"{left}, and {numbers} {'need' if clues[1:] else 'needs'} {_them(taken, 'all of them')}"
    if apart:
        return f"{left}, and only {taken} can lie beside {numbers}"
    return f"{left}, and nothing else fits that with {numbers}"


def _them(count: int, several: str = "them") -> str:
    return "it" if count == 1 else several


def _listed(names: list[str], noun: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], counted(len(names) - _MOST_NAMED + 1, f"other {noun}")]
    return " and ".join(names) if len(names) < 3 else f"{'; '.join(names[:-1])}; and {names[-1]}"
