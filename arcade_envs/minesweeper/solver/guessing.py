"""The choice of a guess, from the most exact method that applies to the least."""

import numpy as np

from arcade_envs.minesweeper.solver.coin_flips import chained_flip
from arcade_envs.minesweeper.solver.counting import all_chances, count
from arcade_envs.minesweeper.solver.endgame import LIMITS, endgame_move
from arcade_envs.minesweeper.solver.estimate import likeliest_safe_cell
from arcade_envs.minesweeper.solver.game_tree import this_threads_tree
from arcade_envs.minesweeper.solver.ledger import COUNTED, Ledger
from arcade_envs.minesweeper.solver.likely_flips import shapes_for, weigh_flips
from arcade_envs.minesweeper.solver.look_ahead import FEATURES, describe
from arcade_envs.minesweeper.solver.position import Position, list_clues
from arcade_envs.minesweeper.solver.shortlist import TIE, shortlist
from arcade_envs.minesweeper.solver.weights import DEEP, SHALLOW, is_dead, score

CANDIDATES, CANDIDATE_MARGIN = 12, 0.12
FINALISTS, FINALIST_MARGIN = 3, 0.02

_WORK = 20_000_000  # for each stage; only on huge or tangled boards does it cut one short
_SHALLOW_COUNTS, _DEEP_COUNTS = 9, 300  # about the most that one cell takes


def best_guess(position: Position, ledger: Ledger) -> int:
    """For a position in which `deduce` found no safe cell."""
    list_clues(position)
    if count(position, ledger) != COUNTED:
        return likeliest_safe_cell(position)
    if cell := endgame_move(position, ledger, this_threads_tree(), *LIMITS)[0]:
        return cell
    survey = Survey(position, ledger)
    if cell := survey.coin_flip():
        return cell

    cells, scores = survey.rank(CANDIDATES, CANDIDATE_MARGIN)
    finalists = cells[scores > scores[0] - FINALIST_MARGIN][: min(FINALISTS, survey.deep_looks)]
    if len(finalists) < 2:
        return cells[0]
    return finalists[score(survey.describe(finalists, cells, DEEP), DEEP).argmax()]


def safest_guess(position: Position, ledger: Ledger) -> int:
    """The first cell of the lowest probability."""
    list_clues(position)
    if count(position, ledger) != COUNTED:
        return likeliest_safe_cell(position)
    chances = np.where(position.unknown, all_chances(position, ledger), np.inf)
    return int(np.argmax(chances < chances.min() + TIE))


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
        cells = shortlist(self.position, self.chances, self.doomed, length, margin)
        features = self.describe(cells, cells, SHALLOW)
        if (dead := is_dead(features))[0]:
            # A dead cell set the bar for the list, and may have kept every living one out.
            handicap = self.doomed.copy()
            handicap[cells[dead]] += 1
            cells = shortlist(self.position, self.chances, handicap, length, margin)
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
