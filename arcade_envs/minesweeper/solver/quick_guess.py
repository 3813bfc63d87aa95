"""The guess that a play-out makes: `best_guess` with a look of one move ahead, and no Python in between.

A cheaper rule, such as the safest cell, errs in the same few positions in every play-out. That misjudges the
guesses that lead there by more than they truly differ.
"""

import math
from dataclasses import dataclass

import numpy as np

from arcade_envs.minesweeper.solver.bundle import Bundle
from arcade_envs.minesweeper.solver.compiling import inline
from arcade_envs.minesweeper.solver.counting import chance_of
from arcade_envs.minesweeper.solver.ledger import Ledger
from arcade_envs.minesweeper.solver.likely_flips import Shapes, shapes_for, weigh_flips
from arcade_envs.minesweeper.solver.look_ahead import FEATURES, describe
from arcade_envs.minesweeper.solver.position import NO_CELL, Position
from arcade_envs.minesweeper.solver.shortlist import TIE, fill_shortlist
from arcade_envs.minesweeper.solver.weights import DEAD_ENTROPY, DEAD_PENALTY, ENTROPY, RISK, SHALLOW, WEIGHTS

COUNTS = 30
"""About how many counts a guess takes."""

_CANDIDATES, _MARGIN = 4, 0.06
_WEIGHTS = WEIGHTS[SHALLOW]


@dataclass(frozen=True)
class Notes(Bundle):
    """Room for what `Survey` keeps."""

    chances: np.ndarray
    doomed: np.ndarray
    estimates: np.ndarray
    cells: np.ndarray
    features: np.ndarray
    shapes: Shapes


def new_notes(position: Position) -> Notes:
    chances, doomed, estimates = np.zeros((3, len(position.unknown)))
    cells, features = np.zeros(_CANDIDATES, np.int64), np.zeros((_CANDIDATES, FEATURES))
    return Notes(chances, doomed, estimates, cells, features, shapes_for(position.stride))


@inline
def quick_guess(position: Position, ledger: Ledger, notes: Notes) -> tuple[int, float]:
    """A cell and its safety, for a counted position with its clues listed."""
    chances, doomed, log_layouts = notes.chances, notes.doomed, ledger.tally.log_layouts
    for cell in range(len(chances)):
        chances[cell], doomed[cell] = position.unknown[cell] * chance_of(ledger, cell), 0.0
    best = weigh_flips(position, ledger, notes.shapes, chances, doomed, COUNTS)

    for _ in range(2 if best == NO_CELL else 0):  # once more if a dead cell set the bar for the list
        cells = notes.cells[
            : fill_shortlist(position, chances, doomed, _MARGIN, notes.estimates, notes.cells)
        ]
        describe(position, ledger, cells, cells, chances, doomed, log_layouts, SHALLOW, notes.features)
        top = -np.inf
        for index in range(len(cells)):
            features = notes.features[index]
            dead = features[ENTROPY] < DEAD_ENTROPY
            doomed[cells[index]] += dead
            score = math.log1p(-features[RISK]) - DEAD_PENALTY * dead
            for i in range(FEATURES):
                score += features[i] * _WEIGHTS[i]
            if score > top + TIE:
                best, top = cells[index], score
        if notes.features[0, ENTROPY] >= DEAD_ENTROPY:
            break
    return best, 1 - chances[best]
