"""Time arcade_envs beside every installed peer, in one run on one core. docs/speed.md explains the method.

python -m benchmarks.speed --python PEER_ENV/bin/python --plot speed.png
"""

import argparse
import json
import subprocess
import sys
from collections import defaultdict
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any

import numpy as np

from benchmarks import timing
from benchmarks.peers import Named, best_rates
from benchmarks.timing import BATCH_SIZES, Case, print_table, random_play, short, times

WORK: dict[str, tuple[str, dict[str, Any]]] = {
    "Breakout, frame skip 4": ("breakout", {}),
    "Breakout, frame skip 1": ("breakout", {"frameskip": 1}),
    "Breakout pixels": ("breakout", {"obs_type": "pixels"}),
    "Minesweeper, beginner": ("minesweeper", {}),
    "Minesweeper, expert": ("expert", {}),
    "Minesweeper, 10 x 10": ("minesweeper", {"rows": 10, "cols": 10}),
}
KEPT = ", copy=False"
RIVALS = {
    "ale-py": "Breakout pixels",
    "Jumanji": "Minesweeper, 10 x 10",
    "EnvPool": "Minesweeper, 10 x 10",
    "CartPole": "Minesweeper, beginner",
}

Rates = dict[str, dict[int, float]]
"""Steps a CPU second, by name and number of slots."""


def beside_copying(slots: int, seconds: float) -> Iterator[Sequence[str]]:
    """No environment that returns new arrays can be faster than NumPy is at copying them."""
    works = [(name, random_play, *WORK[name]) for name in list(WORK)[:-1]]
    for name, play, game, arguments in [
        *works,
        ("Minesweeper, expert, safe moves", timing.safe_play, "expert", {}),
    ]:
        count = slots // 16 if "pixels" in name else slots
        cases = [play(game, count, copy=copy, **arguments) for copy in (True, False)]
        observations, _ = timing.make(game, count, **arguments).observe()
        new, kept, limit = timing.race([*cases, Case(count, np.copy, [observations])], seconds).max(axis=0)
        yield name, f"{count:,}", short(new), short(kept), times(kept / new), short(limit)


def our_cases(sizes: Sequence[int]) -> Iterator[Named]:
    for slots in sizes:
        yield "CartPole", random_play("CartPole-v1", slots)
        for name, (game, arguments) in WORK.items():
            yield name, random_play(game, slots, **arguments)
            yield name + KEPT, random_play(game, slots, copy=False, **arguments)


def beside_pufferlib(rates: Rates) -> Iterator[Sequence[str]]:
    for frameskip in (1, 4):
        ours = f"Breakout, frame skip {frameskip}"
        theirs = [f"PufferLib{version}, frame skip {frameskip}" for version in (" 3.0.0", ", later loop")]
        names = [ours, ours + KEPT, *theirs]
        for slots in (16, 256, 4096):
            if all(slots in rates[name] for name in names[:3]):
                row = [rates[name].get(slots) for name in names]
                new, kept, *_, fastest = filter(None, row)
                figures = [short(rate) if rate else "" for rate in row]
                yield (
                    str(frameskip),
                    f"{slots:,}",
                    *figures,
                    f"{times(new / fastest)}, {times(kept / fastest)}",
                )


def beside_the_others(rates: Rates) -> Iterator[Sequence[str]]:
    """Each side at its best number of slots."""
    for theirs, ours in RIVALS.items():
        if rates[theirs]:
            their_best, our_best = (max(rates[name].values()) for name in (theirs, ours))
            yield theirs, short(their_best), ours, short(our_best), times(our_best / their_best)


def plot(rates: Rates, path: Path) -> None:
    from matplotlib.figure import Figure

    panels = {
        "Breakout, frame skip 4": ("PufferLib, later loop, frame skip 4", "PufferLib 3.0.0, frame skip 4"),
        "Breakout pixels": ("ale-py",),
        "Minesweeper, 10 x 10": ("Jumanji", "EnvPool"),
    }
    figure = Figure(figsize=(10, 4.2), layout="constrained")
    for axes, (ours, theirs) in zip(figure.subplots(1, 3, sharey=True), panels.items(), strict=True):
        labels = {ours + KEPT: "ours" + KEPT, ours: "ours"}
        labels |= {name: name.removesuffix(", frame skip 4") for name in theirs if rates[name]}
        for (name, label), style in zip(labels.items(), ("o--C0", "o-C0", "s-C1", "^:C3"), strict=False):
            axes.loglog(*zip(*sorted(rates[name].items()), strict=True), style, label=label, markersize=4)
        axes.set(title=ours, xlabel="slots")
        axes.grid(alpha=0.3)
        axes.legend(loc="upper center", bbox_to_anchor=(0.5, -0.2), frameon=False)
    figure.axes[0].set_ylabel("steps per CPU second")
    figure.savefig(path, dpi=100)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--python", action="append", default=[], help="an interpreter that has peers")
    parser.add_argument("--plot", type=Path, help="where to draw speed against the number of slots")
    parser.add_argument("--quick", **timing.QUICK)
    arguments = parser.parse_args()
    seconds, sizes = (0, BATCH_SIZES[:2]) if arguments.quick else (0.03, BATCH_SIZES)
    rates: Rates = defaultdict(dict)
    with timing.one_core():
        heading: Sequence[str] = "work", "slots", "default", "`copy=False`", "gain", "copying alone"
        print_table(heading, beside_copying(sizes[-1], seconds))
        measurements = best_rates(list(our_cases(sizes)), seconds)
        for python in arguments.python:
            command = [python, "-m", "benchmarks.peers", str(seconds)]
            output = subprocess.check_output(command, text=True, cwd=Path(__file__).parents[1])
            measurements += map(json.loads, output.splitlines())
    for name, slots, rate in measurements:
        rates[name][slots] = max(rate, rates[name].get(slots, 0))
        print(f"{name}, {slots} slots: {short(rate)}", file=sys.stderr)
    heading = "frame skip", "slots", "ours", "`copy=False`", "3.0.0", "later loop", "ratios to the last"
    print_table(heading, beside_pufferlib(rates))
    print_table(("peer", "its steps", "our game", "our steps", "ratio"), beside_the_others(rates))
    if arguments.plot:
        plot(rates, arguments.plot)


if __name__ == "__main__":
    main()
