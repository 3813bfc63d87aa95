"""The score of a guess: an estimate of the logarithm of its chance to win, up to a constant.

A quick estimate of every guess picks the few that deserve a look ahead. The score of each is the logarithm of
its safety plus a weighted sum of the features of `look_ahead.py`. benchmarks/solver_tune.py fits the weights
to played-out games, and prints these two tables.
"""

import math

import numpy as np

from arcade_envs.minesweeper.solver.compiling import fragment, routine
from arcade_envs.minesweeper.solver.count.counting import all_chances
from arcade_envs.minesweeper.solver.count.ledger import Ledger
from arcade_envs.minesweeper.solver.count.position import NO_CELL, Position, neighbours, sum_at, touches
from arcade_envs.minesweeper.solver.guess.coin_flips import chained_flip, shapes_for, weigh_flips
from arcade_envs.minesweeper.solver.guess.look_ahead import FEATURES, OF_THE_CELL, TIE, describe

SHALLOW, DEEP = 1, 4
"""How many moves the lines have."""

# fmt: off
WEIGHTS = {
    SHALLOW: np.array([
         0.086,  0.667, -0.665, -0.008, -0.009,  0.009,  0.007,  # the cell
        -0.014, -0.422, -0.449, -0.036, -0.256, -0.193,  # end of a line
         0.000,  0.000,  0.000,  0.000,  0.000,  0.000,  # after the guess
         0.000,  0.000,  0.000,  0.000,  0.000,  0.000,  # further on
    ]),
    DEEP: np.array([
         0.047,  0.407, -0.773, -0.007, -0.012,  0.008,  0.003,  # the cell
        -0.016, -0.375, -0.397, -0.072, -0.185, -0.186,  # end of a line
         0.002, -0.649, -0.228, -0.015, -0.010, -0.065,  # after the guess
         0.006, -0.307, -0.151,  0.013,  0.023,  0.011,  # further on
    ]),
}
# fmt: on

RISK, ENTROPY = OF_THE_CELL.index("risk"), OF_THE_CELL.index("entropy")
DEAD_ENTROPY, DEAD_PENALTY = 1e-7, 1.0

_PROMISE_WEIGHT = 0.12
_WORK = 20_000_000  # for each stage; only on huge or tangled boards does it cut one short
_SHALLOW_COUNTS, _DEEP_COUNTS = 9, 300  # about the most that one cell takes


def log_safety(features: np.ndarray) -> np.ndarray:
    return np.log1p(-features[..., RISK])


def is_dead(features: np.ndarray) -> np.ndarray:
    """A cell that can show only one number teaches nothing, so its risk can always be put off."""
    return features[..., ENTROPY] < DEAD_ENTROPY


def score(features: np.ndarray, depth: int) -> np.ndarray:
    """Rounded, so that cells which differ only by rounding errors tie."""
    return (log_safety(features) + features @ WEIGHTS[depth] - DEAD_PENALTY * is_dead(features)).round(8)


class Survey:
    """What a count says about a position, kept while the ledger is used for suppositions."""

    def __init__(self, position: Position, ledger: Ledger) -> None:
        self.position, self.ledger = position, ledger
        self.chances, self.doomed = all_chances(position, ledger), np.zeros(len(position.unknown))
        self.log_layouts = ledger.tally["log_layouts"]
        self.counts = _WORK // (ledger.tally["work"] + len(self.chances) // 8)
        """How many more counts a stage can afford."""
        self.deep_looks = self.counts // _DEEP_COUNTS

    def coin_flip(self) -> int:
        """A guess that cannot be avoided, or else NO_CELL, with `doomed` filled in for `rank`."""
        position = self.position
        return chained_flip(position) or weigh_flips(
            position, self.ledger, shapes_for(position.stride), self.chances, self.doomed, self.counts
        )

    def rank(self, length: int, margin: float) -> tuple[np.ndarray, np.ndarray]:
        """The shortlist and its scores after a look one move ahead, best first."""
        length = min(length, 1 + self.counts // _SHALLOW_COUNTS)
        cells = self._shortlist(self.doomed, length, margin)
        features = self.describe(cells, cells, SHALLOW)
        if (dead := is_dead(features))[0]:
            # A dead cell set the bar for the list, and may have kept every living one out.
            handicap = self.doomed.copy()
            handicap[cells[dead]] += 1
            cells = self._shortlist(handicap, length, margin)
            features = self.describe(cells, cells, SHALLOW)
        scores = score(features, SHALLOW)
        order = np.argsort(-scores, kind="stable")
        return cells[order], scores[order]

    def describe(self, cells: np.ndarray, spares: np.ndarray, depth: int) -> np.ndarray:
        table = np.empty((len(cells), FEATURES))
        describe(
            self.position,
            self.ledger,
            cells,
            spares,
            self.chances,
            self.doomed,
            self.log_layouts,
            depth,
            table,
        )
        return table

    def _shortlist(self, doomed: np.ndarray, length: int, margin: float) -> np.ndarray:
        cells, estimates = np.empty(length, np.int64), np.zeros(len(doomed))
        return cells[: fill_shortlist(self.position, self.chances, doomed, margin, estimates, cells)]


@routine
def fill_shortlist(
    position: Position,
    chances: np.ndarray,
    doomed: np.ndarray,
    margin: float,
    estimates: np.ndarray,
    cells: np.ndarray,
) -> int:
    """Fill `cells` with those whose estimates are within `margin` of the best. Returns how many they are."""
    _write_promises(position, chances, estimates)
    for cell in range(len(chances)):
        safety = 1 - chances[cell]
        if not position.unknown[cell]:
            estimates[cell] = -np.inf
        else:
            estimates[cell] = safety * math.exp(_PROMISE_WEIGHT * estimates[cell] - doomed[cell] / safety)

    found, bar = 0, -1.0
    while found < len(cells):
        best, top = NO_CELL, bar
        for cell in range(len(chances)):
            if estimates[cell] > top + TIE:
                best, top = cell, estimates[cell]
        if best == NO_CELL:
            break
        if found == 0:
            bar = top * (1 - margin)
        cells[found], estimates[best] = best, -np.inf
        found += 1
        if sum_at(position.opened, best, position.stride) == 0:
            # Interior cells that look the same are nearly always worth the same.
            for cell in range(len(chances)):
                if estimates[cell] > top - TIE and sum_at(position.opened, cell, position.stride) == 0:
                    estimates[cell] = -np.inf
    return found


@fragment
def _write_promises(position: Position, chances: np.ndarray, promises: np.ndarray) -> None:
    """Roughly, the chance that a cell's number clears others: it is 0, or all from a clue that it covers."""
    stride = position.stride
    for cell in range(len(chances)):
        if position.unknown[cell]:
            promises[cell] = _all_clear(chances, cell, stride)
    for clue in position.clues[: position.tally.clues]:
        for row in range(-2, 3):
            for cell in range(clue + row * stride - 2, clue + row * stride + 3):
                if 0 <= cell < len(chances) and position.unknown[cell]:
                    promises[cell] = max(promises[cell], _clear_beyond(position, chances, cell, clue))


@fragment
def _all_clear(chances: np.ndarray, cell: int, stride: int) -> float:
    chance = 1.0
    for other in neighbours(cell, stride):
        chance *= 1 - chances[other]
    return chance


@fragment
def _clear_beyond(position: Position, chances: np.ndarray, cell: int, clue: int) -> float:
    """The chance that the cell's other neighbours are clear, if it touches all of the clue's cells."""
    covered = 1.0
    for other in neighbours(clue, position.stride):
        if position.unknown[other] and other != cell:
            if not touches(other, cell, position.stride):
                return 0.0
            covered *= 1 - chances[other]
    beyond = _all_clear(chances, cell, position.stride) / covered
    return beyond if beyond < 1 - TIE else 0.0
