"""A step of a proof as one sentence, in ASCII, with rows and columns counted from 0."""

from collections.abc import Sequence

import numpy as np

from arcade_envs._util.words import counted
from arcade_envs.minesweeper.analysis.clues import TOTAL, Clue, overlap, refutation
from arcade_envs.minesweeper.grids import Cell

BY_TRIAL = "Try every way"
"""How a step begins for which there is no shorter argument."""

_MOST_NAMED = 12
_NO_SHARING = ", with no room for a mine that counts for two"
_ALL_ITS_MINES = {0: "touches no mine", 1: "has its mine", 2: "has both its mines"}


def named(cell: Cell) -> str:
    return f"row {cell[0]}, column {cell[1]}"


def sentence(
    grid: np.ndarray, clues: Sequence[Clue], larger: int | None, safe: list[int], mines: list[int], goal: int
) -> str:
    """`clues` hold what the earlier steps have left of them. The first `larger` outnumber the others."""

    def name(cell: int) -> str:
        return named(divmod(cell, grid.shape[1]))

    def numbers(some: Sequence[Clue]) -> str:
        return _listed([f"the {grid.flat[at]} at {name(at)}" for at, _, _ in some if at != TOTAL], "number")

    def claim(cells: list[int], of_one: str, of_several: str) -> list[str]:
        names = [name(cell) for cell in sorted(cells, key=lambda cell: cell != goal)]
        return [f"{_listed(names, 'cell')} {of_several if cells[1:] else of_one}"] if cells else []

    claims = claim(mines, "is a mine", "are mines") + claim(safe, "is safe", "are safe")
    all_claims = ", and ".join(claims)
    total = next((clue for clue in clues if clue.at == TOTAL), None)
    if len(clues) == 1:
        reason = _total_alone(total) if total else _one(clues[0], numbers(clues), int(grid.flat[clues[0].at]))
    elif larger is None:
        cell, *other_cells = mines + safe
        if not (total or other_cells) and (chain := refutation(clues, cell, bool(mines))):
            fates = _listed([f"{numbers([clue])} would {_fate(clue)}" for clue in chain], "step")
            return f"{all_claims.capitalize()}: if it were {'safe' if mines else 'a mine'}, {fates}."
        around = f"the total's {counted(total.need, 'remaining mine')}" if total else "mines"
        return f"{BY_TRIAL} to fit {around} to {numbers(clues)}: each time, {all_claims}."
    elif total:
        others = [clue for clue in clues if clue is not total]
        reason = _against_the_total(total, others, numbers(others), is_larger=clues[0] is total)
    else:
        need, taken = (sum(clue.need for clue in side) for side in (clues[:larger], clues[larger:]))
        reason = f"{numbers(clues[:larger])} still {_needs(larger)} {counted(need, 'mine')}"
        reason += " in all" * (larger > 1)
        if need == taken:
            reason += f", and any place for {_them(need)} also fills {numbers(clues[larger:])}"
            reason += _NO_SHARING * bool(overlap(clues[larger:]))
        else:
            reason += f", and at most {taken} of them can lie beside {numbers(clues[larger:])}"
            filled = "that number" if len(clues) - larger == 1 else "those numbers"
            all_claims = (
                f"; the {'last mine fills' if taken == 1 else 'other mines fill'} {filled}, so ".join(claims)
            )
    return f"{reason[0].upper()}{reason[1:]}, so {all_claims}."


def _one(clue: Clue, name: str, number: int) -> str:
    if clue.need == 0:
        return f"{name} {_ALL_ITS_MINES.get(number, f'has all {number} of its mines')}"
    need = counted(clue.need, "mine" if clue.need == number else "more mine")
    return f"{name} needs {need} and has only {counted(clue.need, 'cell')} left for {_them(clue.need)}"


def _fate(clue: Clue) -> str:
    if clue.need <= 0:
        return "touch too many mines" if clue.need else "be full"
    if clue.need > len(clue.cells):
        return "run out of room"
    return f"need its last {'cell' if clue.need == 1 else f'{clue.need} cells'}"


def _against_the_total(total: Clue, clues: Sequence[Clue], names: str, is_larger: bool) -> str:
    left, need = f"the total leaves {counted(total.need, 'mine')} to find", sum(clue.need for clue in clues)
    if need > total.need:
        return f"{left}, and {names} need {need}, which takes a mine in every cell that they share"
    if need < total.need:
        reason = f"{left}, and at most {need} can lie beside {names}"
    elif is_larger:
        reason = f"{left}, and {names} touch every cell left and need as many"
    else:
        reason = f"{left}, and {names} {_needs(len(clues))} {'it' if need == 1 else 'them all'}"
    return reason + _NO_SHARING * bool(overlap(clues))


def _total_alone(total: Clue) -> str:
    if total.need == 0:
        return "the total leaves no mine to find"
    return f"the total leaves {counted(total.need, 'mine')} to find in {counted(len(total.cells), 'cell')}"


def _needs(subjects: int) -> str:
    return "needs" if subjects == 1 else "need"


def _them(count: int) -> str:
    return "it" if count == 1 else "them"


def _listed(names: list[str], noun: str) -> str:
    if len(names) > _MOST_NAMED:
        names = [*names[: _MOST_NAMED - 1], counted(len(names) - _MOST_NAMED + 1, f"other {noun}")]
    return " and ".join(names) if len(names) < 3 else f"{'; '.join(names[:-1])}; and {names[-1]}"
