"""Train `ppo` on a few tasks of Minesweeper, and score it on those and on unseen ones.

python -m benchmarks.generalisation docs/images/generalisation.png
"""

import sys

from matplotlib.figure import Figure

from arcade_envs.baselines import train
from arcade_envs.bench import Agent, bench

TASKS, STEPS, GAMES, SEED = (1, 10, 1000), 20_000, 1000, 2026
UNSEEN = {"num_tasks": 10**9, "start_task": max(TASKS)}


def win_rates(agents: list[Agent], tasks: dict[str, int]) -> list[float]:
    report = bench("minesweeper", agents, episodes=GAMES, seed=SEED, env_kwargs=tasks, workers=1)
    print(report)
    return [100 * result.mean for result in report.results]


def main(path: str) -> None:
    agents, own = [], []
    for count in TASKS:
        tasks = {"num_tasks": count}
        run = train("minesweeper", steps=STEPS, folder=f"runs/tasks-{count}", env_kwargs=tasks, episodes=0)
        agents.append(Agent(run.folder, f"{count} tasks"))
        own += win_rates(agents[-1:], tasks)

    figure = Figure(figsize=(5.5, 3.6), layout="constrained")
    axes = figure.add_subplot(xscale="log", xlabel="tasks in training", ylabel="games won, %", ylim=(-4, 110))
    for label, rates in {"its own tasks": own, "unseen tasks": win_rates(agents, UNSEEN)}.items():
        axes.plot(TASKS, rates, "o-", label=label)
    axes.set_xticks(TASKS, [f"{count:,}" for count in TASKS])
    axes.set_title(f"ppo on beginner Minesweeper, after {STEPS:,} steps", fontsize="medium")
    axes.grid(alpha=0.3)
    axes.legend(loc="lower right")
    figure.savefig(path, dpi=90)


if __name__ == "__main__":
    main(sys.argv[1])
