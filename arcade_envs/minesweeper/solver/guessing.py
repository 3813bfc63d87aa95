"""The choice of a guess, from the most exact method that applies to the least."""

import numpy as np

from arcade_envs.minesweeper.solver.coin_flips import chained_flip, weigh_flips
from arcade_envs.minesweeper.solver.counting import count, write_chances
from arcade_envs.minesweeper.solver.endgame import endgame_move
from arcade_envs.minesweeper.solver.estimate import likeliest_safe_cell
from arcade_envs.minesweeper.solver.game_tree import this_threads_tree
from arcade_envs.minesweeper.solver.ledger import COUNTED, Ledger
from arcade_envs.minesweeper.solver.look_ahead import FEATURES, describe
from arcade_envs.minesweeper.solver.position import Position, list_clues
from arcade_envs.minesweeper.solver.shortlist import shortlist

_WEIGHTS = {
    "log safety": 1,
    "dead": -1,
    "doomed": -1,
    "stuck risk": -0.75,
    "second risk": -0.2,
    "one risk": -0.2,
    "dry": -0.005,
}
_VECTOR = np.array([_WEIGHTS.get(name, 0.0) for name in FEATURES])


def best_guess(position: Position, ledger: Ledger) -> int:
    list_clues(position)
    if count(position, ledger) != COUNTED:
        return likeliest_safe_cell(position)
    chances, doomed = np.zeros((2, len(position.unknown)))
    write_chances(position, ledger, chances)
    log_layouts, counts = ledger.tally["log_layouts"], 20_000_000 // (ledger.tally["work"] + len(chances))
    cell = endgame_move(position, ledger, this_threads_tree(), 1000, 1_000_000)[0]
    if cell := cell or chained_flip(position) or weigh_flips(position, ledger, chances, doomed, counts):
        return cell
    cells = shortlist(position, chances, doomed, min(12, 1 + counts // 9), 0.1)
    scores = describe(position, ledger, cells, chances, doomed, log_layouts, False, cells) @ _VECTOR
    return cells[scores.round(9).argmax()]


def safest_guess(position: Position, ledger: Ledger) -> int:
    """The first cell of the lowest probability."""
    list_clues(position)
    if count(position, ledger) != COUNTED:
        return likeliest_safe_cell(position)
    chances = np.empty(len(position.unknown))
    write_chances(position, ledger, chances)
    chances[position.unknown == 0] = np.inf
    return int(np.argmax(chances < chances.min() + 1e-9))
