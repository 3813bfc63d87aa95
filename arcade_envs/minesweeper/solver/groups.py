"""Cells that touch the same clues form a group, and groups joined by clues form a region.

Only the number of mines in a group matters, not which cells hold them. The groups of a region are put in
an order that keeps few clues partly filled, by always finishing the clue that has the least room left.
"""

import numpy as np

from arcade_envs.minesweeper.solver.compiling import inline
from arcade_envs.minesweeper.solver.ledger import (
    CONTRADICTION,
    COUNTED,
    INTERIOR,
    MAX_OPEN_CLUES,
    TOO_TANGLED,
    Ledger,
)
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours, sum_at

_NO_SLOT = -1
_WINDOW = (0, 1, 2, 5, 7, 10, 11, 12)  # where the eight neighbours lie in rows of five


@inline
def find_groups(position: Position, ledger: Ledger) -> int:
    tally = ledger.tally
    for cell in ledger.members[: tally.members]:
        ledger.group_of[cell] = INTERIOR
    tally.members, tally.groups, tally.regions = 0, 1, 0

    clues = position.clues[: position.tally.clues]
    for clue in clues:
        room = sum_at(position.unknown, clue, position.stride)
        ledger.clues[clue].room, ledger.clues[clue].slot = room, _NO_SLOT
        if not 0 <= position.need[clue] <= room:
            tally.culprit = clue
            return CONTRADICTION

    for clue in clues:
        if ledger.clues[clue].room > 0 and not _walk_region(position, ledger, clue):
            return TOO_TANGLED
    ledger.groups[INTERIOR].size = position.tally.unknown - tally.members
    return COUNTED


@inline
def _walk_region(position: Position, ledger: Ledger, start: int) -> bool:
    tally = ledger.tally
    region = ledger.regions[tally.regions]
    tally.regions += 1
    region.first_group = tally.groups
    clue, slots_in_use = start, 0
    while clue != NO_CELL:
        first_new = tally.groups
        _group_neighbours(position, ledger, clue)
        for group in range(first_new, tally.groups):
            slots_in_use = _link(position, ledger, group, slots_in_use)
            if slots_in_use < 0:
                return False
        clue = _tightest_clue(ledger, slots_in_use)
    region.end_group = tally.groups
    return True


@inline
def _group_neighbours(position: Position, ledger: Ledger, clue: int) -> None:
    """A cell's signature is the set of clues that it touches, as bits of the 5 x 5 window around `clue`."""
    tally, stride = ledger.tally, position.stride
    cells, signatures, found = tally.cells, tally.signatures, 0
    for side, cell in enumerate(neighbours(clue, stride)):
        cells[found], signatures[found] = cell, _WINDOW[side]
        found += position.unknown[np.uint64(cell)] & (ledger.group_of[np.uint64(cell)] == INTERIOR)
    for i in range(found):
        touched = 0
        for side, neighbour in enumerate(neighbours(cells[i], stride)):
            touched |= position.opened[np.uint64(neighbour)] << _WINDOW[side]
        signatures[i] = touched << signatures[i]

    for i in range(found):
        if ledger.group_of[cells[i]] == INTERIOR:
            group = ledger.groups[tally.groups]
            group.first = tally.members
            for j in range(i, found):
                if signatures[j] == signatures[i]:
                    ledger.group_of[cells[j]] = tally.groups
                    ledger.members[tally.members] = cells[j]
                    tally.members += 1
            group.size = tally.members - group.first
            tally.groups += 1


@inline
def _link(position: Position, ledger: Ledger, index: int, slots_in_use: int) -> int:
    """Record the clues that a group touches. Returns the slots in use after it, or -1 if they ran out."""
    group, cells, found, finished = ledger.groups[index], ledger.tally.cells, 0, 0
    for cell in neighbours(ledger.members[group.first], position.stride):
        cells[found] = cell
        found += position.opened[np.uint64(cell)]
    group.links = found
    for i in range(found):
        clue, link = ledger.clues[cells[i]], ledger.links[index, i]
        if clue.slot == _NO_SLOT:
            clue.slot = 0
            while slots_in_use >> clue.slot & 1:
                clue.slot += 1
            if clue.slot == MAX_OPEN_CLUES:
                return -1
            slots_in_use |= 1 << clue.slot
            ledger.tally.clue_in_slot[clue.slot] = cells[i]
        clue.room -= group.size
        link.shift, link.need, link.room = 3 * clue.slot, position.need[cells[i]], clue.room
        finished |= (clue.room == 0) << clue.slot
    return slots_in_use & ~finished


@inline
def _tightest_clue(ledger: Ledger, slots_in_use: int) -> int:
    tightest, least_room, slot = NO_CELL, 9, 0
    while slots_in_use >> slot:
        if slots_in_use >> slot & 1:
            clue = ledger.tally.clue_in_slot[slot]
            if ledger.clues[clue].room < least_room:
                tightest, least_room = clue, ledger.clues[clue].room
        slot += 1
    return tightest
