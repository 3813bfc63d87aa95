"""What a guess may lead to: each number that it could show is supposed in turn, and the result counted."""

import math

import numpy as np

from arcade_envs.jit import inline, jit, kernel
from arcade_envs.minesweeper.solver.counting import count
from arcade_envs.minesweeper.solver.ledger import COUNTED, INTERIOR, Ledger
from arcade_envs.minesweeper.solver.outlook import OUTLOOK, add_outlook
from arcade_envs.minesweeper.solver.position import NO_CELL, Position, neighbours, sum_at

OWN = (
    "log safety",
    "dead",
    "doomed",
    "own risk",
    "interior",
    "zero",
    "entropy",
    "room",
    "fresh",
    "edge",
    "pocket",
    "pocket risk",
    "always",
    "doomed saved",
    "fresh0 risk",
    "corner",
)
FEATURES = (*OWN, *OUTLOOK, *(f"free {n}" for n in OUTLOOK), *(f"guess {n}" for n in OUTLOOK))
_OWN, _OUTLOOK, _FEATURES = len(OWN), len(OUTLOOK), len(FEATURES)
_POCKET = 24
_REST = 0.01


@jit
def describe(
    position: Position,
    ledger: Ledger,
    cells: np.ndarray,
    chances: np.ndarray,
    doomed: np.ndarray,
    log_layouts: float,
    deep: bool,
    spares: np.ndarray,
) -> np.ndarray:
    """A row of FEATURES for each cell."""
    table = np.zeros((len(cells), _FEATURES))
    seen, queue = np.zeros(len(chances), np.int32), np.empty(_POCKET + 8, np.int64)
    stride = position.stride
    for index, cell in enumerate(cells):
        features, risk = table[index], chances[cell]
        log_safe = log_layouts + math.log(1 - risk)
        dead, zero, entropy, always = _expand(position, ledger, cell, log_safe, features[_OWN:], deep, spares)
        fresh = walls = 0
        for other in neighbours(cell, stride):
            if position.unknown[other]:
                fresh += sum_at(position.opened, other, stride) == 0
            walls += not (position.unknown[other] or position.opened[other] or position.mine[other])
        pocket = max(0.0, 1 - _area(position, cell, seen, queue) / _POCKET)
        values = (
            math.log(1 - risk),
            1.0 * dead,
            doomed[cell] / (1 - risk),
            risk,
            1.0 * (sum_at(position.opened, cell, stride) == 0),
            zero,
            entropy,
            sum_at(position.unknown, cell, stride) / 8,
            fresh / 8,
            1.0 * (walls > 0),
            pocket,
            pocket * risk,
            1.0 * always,
            risk * risk,
            risk * (fresh == 0),
            1.0 * (walls > 3),
        )
        for i, value in enumerate(values):
            features[i] = value
    return table


@inline
def _area(position: Position, start: int, seen: np.ndarray, queue: np.ndarray) -> int:
    queue[0], seen[start], done, size = start, start, 0, 1
    while done < size < _POCKET:
        for other in neighbours(queue[done], position.stride):
            if position.unknown[other] and seen[other] != start:
                queue[size], seen[other] = other, start
                size += 1
        done += 1
    return size


@inline
def _expand(
    position: Position,
    ledger: Ledger,
    cell: int,
    log_safe: float,
    features: np.ndarray,
    deep: bool,
    spares: np.ndarray,
) -> tuple[bool, float, float, bool]:
    need = _open(position, cell)
    rest, zero, entropy, dead, always = 1.0, 0.0, 0.0, False, True
    for mines in range(sum_at(position.unknown, cell, position.stride) + 1):
        position.need[cell] = mines
        if rest < _REST or count(position, ledger) != COUNTED:
            continue
        log_share = ledger.tally.log_layouts - log_safe
        share = math.exp(log_share)
        rest -= share
        entropy -= share * log_share
        zero += share * (mines == 0)
        dead |= share > 1 - 1e-9
        safe, follower = add_outlook(position, ledger, share, features)
        always &= safe > 0
        if deep and safe <= 2:
            for spare in spares:
                if follower == NO_CELL and position.unknown[spare] and ledger.group_of[spare] == INTERIOR:
                    follower = spare
            block = features[(2 if safe == 0 else 1) * _OUTLOOK :]
            if follower != NO_CELL:
                _follow(position, ledger, follower, share, block)
            elif safe == 0:
                add_outlook(position, ledger, share, block)
    _close(position, cell, need)
    for i in range(len(features)):
        features[i] /= max(1 - rest, 0.5)
    return dead, zero, entropy, always


@kernel
def _follow(position: Position, ledger: Ledger, cell: int, weight: float, features: np.ndarray) -> None:
    log_safe = ledger.tally.log_layouts + math.log(1 - ledger.groups[ledger.group_of[cell]].chance)
    need, rest = _open(position, cell), 1.0
    for mines in range(sum_at(position.unknown, cell, position.stride) + 1):
        position.need[cell] = mines
        if rest >= _REST and count(position, ledger) == COUNTED:
            share = math.exp(ledger.tally.log_layouts - log_safe)
            rest -= share
            add_outlook(position, ledger, weight * (share + rest * (rest < _REST)), features)
    _close(position, cell, need)


@inline
def _open(position: Position, cell: int) -> int:
    position.unknown[cell], position.opened[cell] = 0, 1
    position.clues[position.tally.clues] = cell
    position.tally.clues += 1
    position.tally.unknown -= 1
    return position.need[cell]


@inline
def _close(position: Position, cell: int, need: int) -> None:
    position.unknown[cell], position.opened[cell], position.need[cell] = 1, 0, need
    position.tally.clues -= 1
    position.tally.unknown += 1
