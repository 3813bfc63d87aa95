import numpy as np
import pytest
from scipy import ndimage
from solver_oracles import AROUND, random_board, view

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN
from arcade_envs.minesweeper.solver import best_move, moves
from arcade_envs.minesweeper.solver.count.certainty import Bands
from arcade_envs.minesweeper.solver.count.position import NO_CELL, cell_at


def first_safe_cell(grid):
    def around(plane):
        return ndimage.convolve(plane.astype(int), AROUND, mode="constant")

    hidden = grid >= HIDDEN
    mines = hidden & (around(grid == around(hidden)) > 0) | (grid == EXPLODED)
    safe = np.argwhere(hidden & ~mines & (around(grid == around(mines)) > 0))
    return cell_at(*safe[0], grid.shape[1] + 2) if len(safe) else NO_CELL


@pytest.mark.parametrize(("rows", "cols"), [(48, 3), (61, 7), (50, 1)])
def test_what_is_remembered_never_changes_the_answer(rows, cols):
    rng, bands, answers = np.random.default_rng(0), Bands(2, rows, cols), set()
    board, opened = random_board(rng, rows, cols, rows * cols // 4), np.zeros((rows, cols), bool)
    for _ in range(600):
        opened.flat[rng.integers(board.size, size=rng.choice([1, 1, 1, 5]))] = True
        grid = view(board, opened)
        grid[board & opened] = rng.choice([HIDDEN, FLAG, EXPLODED], p=[0.9, 0.05, 0.05])
        grids = np.array([grid, grid[::-1]])
        cells = bands.safe_cells(grids)
        assert cells.tolist() == list(map(first_safe_cell, grids))
        answers.add(cells[0])
        if cells[0] != NO_CELL and rng.random() < 0.5:  # take the answer away, so that later ones show
            row = cells[0] // (cols + 2)
            opened[max(row - 3, 0) : row + 1] &= rng.random(cols) < 0.5
    assert len(answers) > 10


def test_a_tall_game_has_the_moves_of_a_look_at_the_whole_board(monkeypatch):
    board, opened = random_board(np.random.default_rng(0), 60, 8, 90), np.zeros((60, 8), bool)
    opened[0, 0], grids, played = True, [], []
    while not (opened | board).all():
        grids.append(view(board, opened))
        played.append(best_move(grids[-1], 90))
        opened.flat[np.argmin(opened | board) if board[played[-1]] else played[-1][0] * 8 + played[-1][1]] = (
            True
        )
    monkeypatch.setattr(moves, "LARGE", 100)
    assert np.array_equal(best_move(grids, 90), played)
