"""Draw the learning curves of some runs, with one panel for each recipe and id.

python -m benchmarks.curves docs/images/curves.png runs/quick runs/breakout-ppo-seed*
"""

import argparse
from collections import defaultdict
from pathlib import Path

from arcade_envs.baselines import WEIGHTS
from arcade_envs.baselines.curves import draw_curves
from arcade_envs.loading.records import Record, read_record


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("picture", type=Path)
    parser.add_argument(
        "runs", type=Path, nargs="*", help="folders or weights (default: the shipped weights)"
    )
    arguments = parser.parse_args()
    panels: dict[str, list[Record]] = defaultdict(list)
    for record in map(read_record, arguments.runs or sorted(WEIGHTS.iterdir())):
        if record.curves:
            panels[f"{record.recipe} on {record.env_id}"].append(record)
    draw_curves(panels, arguments.picture)


if __name__ == "__main__":
    main()
