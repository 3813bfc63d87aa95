"""The guess of `effort="deep"`: a larger endgame, and before it a race of play-outs between close guesses."""

import math

import numpy as np

from arcade_envs.minesweeper.solver.counting import count
from arcade_envs.minesweeper.solver.endgame import DEEP_LIMITS, LIMITS, endgame_move
from arcade_envs.minesweeper.solver.game_tree import this_threads_tree
from arcade_envs.minesweeper.solver.guessing import Survey, best_guess
from arcade_envs.minesweeper.solver.ledger import COUNTED, Ledger
from arcade_envs.minesweeper.solver.play_outs import new_table, play_out
from arcade_envs.minesweeper.solver.position import Position, list_clues
from arcade_envs.minesweeper.solver.weights import DEEP, score

_MAX_LOG_LAYOUTS = math.log(1e50)  # earlier in a game, play-outs are long and guesses differ little
_CANDIDATES, _CANDIDATE_MARGIN = 20, 0.2
_RUNNERS, _RUNNER_MARGIN = 10, 0.06
_WORK, _BOARDS_PER_ROUND = 60_000_000, 50

# These three are shares of the chance to win, as differences between scores are.
_SCORE_ERROR = 0.02  # the usual error in the difference between two close scores
_USUAL_NOISE = 0.2  # of the difference between two guesses on one board
_NEGLIGIBLE = 0.003

_ERROR_GROWTH = 0.5  # the further apart two scores are, the less sure is their difference
_ERRORS_TO_STAY = 1.7  # a guess stays in the race while this many standard errors could put it ahead


def deep_guess(position: Position, ledger: Ledger) -> int:
    """For a position in which `deduce` found no safe cell."""
    list_clues(position)
    if count(position, ledger) != COUNTED or ledger.tally["log_layouts"] > _MAX_LOG_LAYOUTS:
        return best_guess(position, ledger)
    for limits in (LIMITS, DEEP_LIMITS):
        if cell := endgame_move(position, ledger, this_threads_tree(), *limits)[0]:
            return cell
    survey = Survey(position, ledger)
    if cell := survey.coin_flip():
        return cell

    ranked, scores = survey.rank(_CANDIDATES, _CANDIDATE_MARGIN)
    cells = ranked[scores > scores[0] - _RUNNER_MARGIN][: min(_RUNNERS, survey.deep_looks)]
    if len(cells) < 2:
        return ranked[0]
    return _race(survey, cells, score(survey.describe(cells, ranked, DEEP), DEEP))


def _race(survey: Survey, cells: np.ndarray, scores: np.ndarray) -> int:
    """Play the cells out in rounds, until one is left or the work is spent."""
    table = new_table(survey.position, survey.ledger, _WORK)
    results, leader = np.empty((0, len(cells))), int(scores.argmax())
    while len(cells) > 1:
        fresh = np.empty((_BOARDS_PER_ROUND, len(cells)))
        if (done := play_out(table, cells, fresh)) == 0:
            break
        results = np.concatenate([results, fresh[:done] * (1 - survey.chances[cells])])
        leader = int(_leads(results, scores, leader)[0].argmax())
        leads, errors = _leads(results, scores, leader)
        stays = leads + _ERRORS_TO_STAY * errors > _NEGLIGIBLE
        stays[leader] = True
        cells, scores, results, leader = cells[stays], scores[stays], results[:, stays], stays[:leader].sum()
    return cells[leader]


def _leads(results: np.ndarray, scores: np.ndarray, leader: int) -> tuple[np.ndarray, np.ndarray]:
    """Each cell's lead over the leader, and its error. Scores and play-outs count by their precision."""
    gaps, boards = (results - results[:, [leader]]) / results.mean(), len(results)
    noise = (
        gaps.var(axis=0) + 4 * _USUAL_NOISE**2 / boards
    ) / boards  # a few boards may show no noise at all
    expected = scores - scores[leader]
    doubt = _SCORE_ERROR**2 + (_ERROR_GROWTH * expected) ** 2
    trust = doubt / (doubt + noise)
    leads = trust * gaps.mean(axis=0) + (1 - trust) * expected
    return leads.round(8), np.sqrt(trust * noise)
