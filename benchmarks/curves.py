"""Draw the learning curves of docs/results.md from the TensorBoard logs under runs/.

python -m benchmarks.curves docs/images/curves.png
"""

import sys
from pathlib import Path

import numpy as np
from matplotlib.figure import Figure
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

POINTS = 30
CNN_BOARDS = {"9x9x10": "beginner", "16x16x40": "intermediate", "16x30x99": "expert"}


def curve(folder: Path, tag: str, scale: tuple[float, float]) -> np.ndarray:
    """Steps and values, scaled, as the means of a few equal stretches."""
    events = EventAccumulator(str(folder), size_guidance={"scalars": 0}).Reload().Scalars(tag)
    points = np.array([(event.step, event.value) for event in events]) * scale
    return np.array([part.mean(axis=0) for part in np.array_split(points, min(POINTS, len(points)))]).T


def main(path: str) -> None:
    figure = Figure(figsize=(12, 3.6), layout="constrained")
    ppo, cnn, breakout = figure.subplots(1, 3)
    for seed in range(3):
        label = f"seed {seed}"
        ppo.plot(
            *curve(Path(f"runs/minesweeper_ppo-seed{seed}"), "rollout/success_rate", (1e-6, 100)), label=label
        )
        breakout.plot(
            *curve(Path(f"runs/breakout_ppo-seed{seed}"), "rollout/hits_a_game", (1e-6, 1)), label=label
        )
    for board, label in CNN_BOARDS.items():
        cnn.plot(
            *curve(Path("runs/minesweeper_cnn-seed0"), f"win_rate/{board}", (1e-3, 100)),
            "o-",
            label=label,
            markersize=3,
        )
    ppo.set(title="minesweeper_ppo", xlabel="million moves", ylabel="training games won, %", ylim=(0, 100))
    cnn.set(
        title="minesweeper_cnn", xlabel="thousand updates", ylabel="self-play games won, %", ylim=(0, 100)
    )
    breakout.set(title="breakout_ppo", xlabel="million decisions", ylabel="hits in 108,000 frames")
    for axes in figure.axes:
        axes.grid(alpha=0.3)
        axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1])
