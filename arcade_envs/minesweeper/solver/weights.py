"""The score of a guess: an estimate of the logarithm of its chance to win, up to a constant.

It is the logarithm of the cell's safety plus a weighted sum of the features of `look_ahead.py`.
benchmarks/solver_tune.py fits the weights to played-out games, and prints these two tables.
"""

import numpy as np

from arcade_envs.minesweeper.solver.look_ahead import OF_THE_CELL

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


def log_safety(features: np.ndarray) -> np.ndarray:
    return np.log1p(-features[..., RISK])


def is_dead(features: np.ndarray) -> np.ndarray:
    """A cell that can show only one number teaches nothing, so its risk can always be put off."""
    return features[..., ENTROPY] < DEAD_ENTROPY


def score(features: np.ndarray, depth: int) -> np.ndarray:
    """Rounded, so that cells which differ only by rounding errors tie."""
    return (log_safety(features) + features @ WEIGHTS[depth] - DEAD_PENALTY * is_dead(features)).round(8)
