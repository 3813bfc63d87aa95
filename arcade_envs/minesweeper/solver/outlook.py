"""How good a counted position is for the player about to move, as a few numbers."""

import numpy as np

from arcade_envs.jit import inline, kernel
from arcade_envs.minesweeper.solver.counting import chance_of
from arcade_envs.minesweeper.solver.ledger import INTERIOR, Ledger
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours

OUTLOOK = (
    "stuck",
    "stuck risk",
    "second risk",
    "one",
    "one risk",
    "two",
    "dry",
    "dry risk",
    "blind",
    "stuck zero",
    "mines",
    "dead safe",
    "risk",
    "stuck blind",
)


@kernel
def add_outlook(position: Position, ledger: Ledger, weight: float, features: np.ndarray) -> tuple[int, int]:
    """Add `weight` times the OUTLOOK to `features`. Returns the living safe cells and the next move."""
    interior = ledger.groups[INTERIOR]
    safe = mines = dead = 0
    dry = blind = 1.0
    risk = second_risk = 0.5
    safest = best_safe = NO_CELL
    safest_zero = safest_sight = best_zero = 0.0
    if interior.size > 0 and interior.chance == 0:
        safe, dry, blind = interior.size, 0.0, 0.0
    elif interior.size > 0 and interior.chance < risk:
        risk = interior.chance
        second_risk = risk if interior.size > 1 else second_risk

    for group in ledger.groups[1 : ledger.tally.groups]:
        mines += group.size * (group.chance == 1)
        if group.chance > second_risk + 1e-9:
            continue
        for cell in ledger.members[group.first : group.first + group.size]:
            living, zero, sight = _inspect(position, ledger, cell, group.chance)
            if not living:
                dead += group.chance == 0
            elif group.chance == 0:
                safe += 1
                dry *= 1 - zero
                blind *= 1 - 0.8 * sight
                if zero + sight > best_zero + 1e-9:
                    best_safe, best_zero = cell, zero + sight
            elif group.chance < risk - 1e-9 or (group.chance < risk + 1e-9 and zero > safest_zero + 1e-9):
                safest, safest_zero, safest_sight, risk, second_risk = cell, zero, sight, group.chance, risk
            else:
                second_risk = min(second_risk, group.chance)

    stuck, one = safe == 0, safe == 1
    values = (
        1.0 * stuck,
        stuck * risk,
        stuck * second_risk,
        1.0 * one,
        one * risk,
        1.0 * (safe == 2),
        dry,
        dry * blind * risk,
        dry * blind,
        stuck * safest_zero,
        min(mines, 3) / 3,
        min(dead, 2) / 2,
        risk,
        stuck * safest_sight,
    )
    for i, value in enumerate(values):
        features[i] += weight * value
    return safe, safest if stuck else best_safe


@inline
def _inspect(position: Position, ledger: Ledger, cell: int, own: float) -> tuple[bool, float, float]:
    expected = frontier = interior = 0.0
    zero = 1.0
    for other in neighbours(cell, position.stride):
        if position.unknown[np.uint64(other)]:
            chance = chance_of(ledger, other)
            if chance < 1:
                expected += chance
                zero *= 1 - chance
                if ledger.group_of[np.uint64(other)] == INTERIOR:
                    interior += chance * (1 - chance)
                else:
                    frontier += chance * (1 - chance)
    living = interior > 0 or not (_is_whole(expected) or _is_whole(expected + own))
    return living, zero, frontier / (frontier + interior) if living else 0.0


@inline
def _is_whole(number: float) -> bool:
    return abs(number - np.rint(number)) < 1e-9
