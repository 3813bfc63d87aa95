"""What `solver-deep` gains over `solver` on expert with a safe click: `python -m benchmarks.solver_deep`.

`solver-deep` plays fresh games. Wherever `solver` would have moved otherwise, both moves are played out by
`solver` on newly drawn boards. Summed over a game, the differences between their chances to win are an
unbiased estimate of the difference between the two win rates, by the performance difference lemma. It
needs far fewer games than counting wins, which is done too.
"""

import argparse
import time
from typing import Any

import numpy as np

from arcade_envs.agent import Setup
from arcade_envs.minesweeper import players
from arcade_envs.minesweeper.solver.count.certainty import deduce
from arcade_envs.minesweeper.solver.count.counting import all_chances, count
from arcade_envs.minesweeper.solver.count.position import NO_CELL, cell_at, list_clues, load
from arcade_envs.minesweeper.solver.guess.endgame import LIMITS, endgame_move
from arcade_envs.minesweeper.solver.guess.guessing import best_guess
from arcade_envs.random import derive_seed
from benchmarks.solver_lines import Lines
from benchmarks.solver_wins import ENV_ID, ROWS, SEED, play

MINES, BOARDS = 99, 40


class Judge(Lines):
    """Plays on as `solver` does."""

    def __init__(self, grid: np.ndarray, rng: np.random.Generator) -> None:
        super().__init__(len(grid), grid.shape[1], rng)
        load(self.position, grid, MINES)
        deduce(self.position, self.ledger)
        self.rng, self.decisions = rng, dict[bytes, tuple[int, float]]()

    def gain(self, move: int, usual: int) -> float:
        cells = np.array(
            [cell_at(*divmod(each, self.shape[1]), self.position.stride) for each in (move, usual)]
        )
        safety, results = self.safety()[cells], []
        for _ in range(BOARDS):
            self.order, self.values = self.rng.permutation(np.flatnonzero(self.position.unknown)), {}
            board = self.deal()
            results.append([self.open(cell, board) for cell in self.each(cells)])
        ours, theirs = safety * np.mean(results, axis=0)
        return ours - theirs

    def safety(self) -> np.ndarray:
        list_clues(self.position)
        count(self.position, self.ledger)
        return 1 - all_chances(self.position, self.ledger)

    def guess(self, board: np.ndarray) -> float:
        position, ledger = self.position, self.ledger
        key = (position.opened * (position.need + 1) - position.mine).tobytes()
        if key not in self.decisions:
            safety = self.safety()
            cell, chance, whole = endgame_move(position, ledger, *LIMITS)
            cell = cell or best_guess(position, ledger)
            self.decisions[key] = (NO_CELL, chance) if whole else (cell, safety[cell])
        cell, chance = self.decisions[key]
        return chance if cell == NO_CELL else chance * self.open(cell, board)


def timed_play(factory: Any, seed: int, games: int) -> tuple[np.ndarray, float, list[Any]]:
    """Which games were won, the player's own CPU time, and every (episodes, grids, moves)."""
    player, seconds, log = factory(Setup.of(ENV_ID)), [], []

    def watched(grids: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        start = time.process_time()
        moves = player(grids, episodes)
        seconds.append(time.process_time() - start)
        log.append((episodes, grids, moves))
        return moves

    vars(watched)["obs_type"] = player.obs_type
    return play(lambda _: watched, {}, seed, games), sum(seconds), log


def interval(gains: np.ndarray) -> str:
    mean, error = 100 * gains.mean(), 196 * gains.std(ddof=1) / np.sqrt(len(gains))
    return f"{mean:+.3f} points ({mean - error:+.3f} to {mean + error:+.3f})"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--batches", type=int, default=5)
    parser.add_argument("--games", type=int, default=250, help="in each batch (%(default)s)")
    parser.add_argument("--seed", type=int, default=SEED)
    arguments = parser.parse_args()
    if (games := arguments.games) < 2:
        parser.error("--games must be at least 2")
    first, solver = derive_seed(arguments.seed, len(ROWS)), players.solver(Setup.of(ENV_ID))
    timed_play(players.solver_deep, 0, min(games, 12))  # so that compiling is not timed
    gains, wins, seconds, changes = np.zeros(0), np.zeros(0), np.zeros(2), 0
    for batch in range(arguments.batches):
        seed, gained = first + batch * games, np.zeros(games)
        rng = np.random.default_rng(seed)
        usual_wins, usual_time, _ = timed_play(players.solver, seed, games)
        deep_wins, deep_time, log = timed_play(players.solver_deep, seed, games)
        for episodes, grids, moves in log:
            usual = solver(grids, episodes)
            for index in np.flatnonzero(moves != usual):
                gained[episodes[index]] += Judge(grids[index], rng).gain(moves[index], usual[index])
                changes += 1
        gains, wins = np.append(gains, gained), np.append(wins, deep_wins.astype(int) - usual_wins)
        seconds += deep_time, usual_time
        print(
            f"{len(gains):,} games, {changes} other moves: {interval(gains)}; "
            f"by wins alone {interval(wins)}; "
            f"{seconds[0] / len(gains) * 1e3:.0f} ms per game, {seconds[0] / seconds[1]:.0f}x solver",
            flush=True,
        )


if __name__ == "__main__":
    main()
