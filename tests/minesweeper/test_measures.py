import numpy as np
from scipy import ndimage

from arcade_envs.minesweeper.measures import three_bv


def test_three_bv_counts_openings_and_lone_numbers():
    assert three_bv(np.array([[0, 0, 0, 1, 0, 1, 0, 0]], bool)) == 3
    rng, square = np.random.default_rng(0), np.ones((3, 3), bool)
    for _ in range(100):
        board = rng.random(rng.integers(1, 14, 2)) < rng.random() / 3
        zeros = ~ndimage.binary_dilation(board, square)
        lone = ~board & ~ndimage.binary_dilation(zeros, square)
        assert three_bv(board) == ndimage.label(zeros, square)[1] + lone.sum()
