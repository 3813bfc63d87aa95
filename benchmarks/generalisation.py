"""Train `ppo` on a few tasks of Minesweeper, and score it on those and on unseen ones.

python -m benchmarks.generalisation docs/images/generalisation.png
"""

import argparse
from collections import defaultdict

from matplotlib.figure import Figure

from arcade_envs.baselines import load, train
from arcade_envs.bench import play_here
from benchmarks.timing import QUICK

SEED = 2026


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture")
    parser.add_argument("--quick", **QUICK)
    arguments = parser.parse_args()
    counts, steps, games = ((10,), 1, 2) if arguments.quick else ((1, 10, 1000), 20_000, 1000)

    lines = defaultdict(list)
    for count in counts:
        tasks = {"num_tasks": count}
        run = train("minesweeper", steps=steps, folder=f"runs/tasks-{count}", env_kwargs=tasks, episodes=0)
        for label, rules in run.test_games().items():
            won = play_here(load(run.setup, run.folder), "minesweeper", rules, games, SEED)
            lines[label].append(100 * won.mean())
            print(f"With {count:,} tasks in training, it wins {won.mean():.1%} on {label}.")

    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="tasks in training", ylabel="games won, %", ylim=(-4, 110))
    for label, rates in lines.items():
        axes.plot(counts, rates, "o-", label=label)
    axes.set_xticks(counts, [f"{count:,}" for count in counts])
    axes.set_title(f"ppo on beginner Minesweeper, after {steps:,} steps", fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(arguments.picture, dpi=90)


if __name__ == "__main__":
    main()
