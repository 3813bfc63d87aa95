"""How a counted position looks to the player about to move: what is safe, and what a guess would risk."""

from typing import NamedTuple

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline
from arcade_envs.minesweeper.solver.counting import chance_of
from arcade_envs.minesweeper.solver.ledger import INTERIOR, Ledger
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours
from arcade_envs.minesweeper.solver.shortlist import TIE

_ZERO_WEIGHT = 0.1  # the extra risk that a sure zero would be worth
_SIGHT_WEIGHT = 0.8  # how often a number that is all about the frontier settles some of it


class Outlook(NamedTuple):
    """Only living cells count: those that can show more than one number."""

    safe: int
    stall: float
    """Roughly, the chance that the safe cells lead to no others."""
    risk: float
    """The mine probability of the best guess."""
    second_risk: float
    """The second-lowest probability among the guesses."""
    move: int
    """The most telling safe cell, or else the best guess. NO_CELL if there is none to name."""


@inline
def outlook(position: Position, ledger: Ledger, spares: np.ndarray) -> Outlook:
    """The first of `spares` that is still in the interior stands for all of it."""
    interior = ledger.groups[INTERIOR]
    safe, stall, best_safe, least_stall = 0, 1.0, NO_CELL, 2.0
    guess, risk, guess_zero, lowest, second_lowest = NO_CELL, 0.5, 0.0, 0.5, 0.5
    groups = ledger.groups[1 : ledger.tally.groups]
    if interior.size > 0 and interior.chance == 0:  # so much opens that the rest hardly matters
        safe, stall, risk, second_lowest, groups = interior.size, 0.0, 0.0, 0.0, groups[:0]
    elif interior.size > 0 and interior.chance < risk:
        risk = lowest = interior.chance
        second_lowest = lowest if interior.size > 1 else second_lowest
        for cell in spares:
            if position.unknown[cell] and ledger.group_of[cell] == INTERIOR:
                guess, guess_zero = cell, _inspect(position, ledger, cell)[1]
                break

    for group in groups:
        if group.chance > max(second_lowest, risk + _ZERO_WEIGHT * (1 - guess_zero)):
            continue
        for cell in ledger.members[group.first : group.first + group.size]:
            living, zero, sight = _inspect(position, ledger, cell)
            if living and group.chance == 0:
                own_stall = (1 - zero) * (1 - _SIGHT_WEIGHT * sight)
                safe, stall = safe + 1, stall * own_stall
                if own_stall < least_stall - TIE:
                    best_safe, least_stall = cell, own_stall
            elif living:
                second_lowest = min(second_lowest, max(lowest, group.chance))
                lowest = min(lowest, group.chance)
                if group.chance - _ZERO_WEIGHT * zero < risk - _ZERO_WEIGHT * guess_zero - TIE:
                    guess, risk, guess_zero = cell, group.chance, zero
    return Outlook(safe, stall, risk, second_lowest, best_safe if safe else guess)


@inline
def _inspect(position: Position, ledger: Ledger, cell: int) -> tuple[bool, float, float]:
    """Whether the cell seems to live, its chance of a zero, and how much of its number is about the frontier.

    The mines around a dead cell, with or without its own, are a fixed number. So their mean is whole, which
    a living cell's seldom is. That is a cheap test, and a wrong answer only blurs a score.
    """
    mean = frontier_variance = interior_variance = 0.0
    zero = 1.0
    for other in neighbours(cell, position.stride):
        chance = chance_of(ledger, other)
        if position.unknown[np.uint64(other)] and chance < 1:
            mean += chance
            zero *= 1 - chance
            if ledger.group_of[np.uint64(other)] == INTERIOR:
                interior_variance += chance * (1 - chance)
            else:
                frontier_variance += chance * (1 - chance)
    if interior_variance == 0 and (_is_whole(mean) or _is_whole(mean + chance_of(ledger, cell))):
        return False, zero, 0.0
    return True, zero, frontier_variance / (frontier_variance + interior_variance + TIE)


@inline
def _is_whole(number: float) -> bool:
    return abs(number - np.rint(number)) < TIE
