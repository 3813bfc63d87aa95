"""Draw the learning curves of docs/results.md, from the records inside the shipped weights.

python -m benchmarks.curves docs/images/curves.png
"""

import sys
from collections import defaultdict
from pathlib import Path

from arcade_envs.baselines import WEIGHTS
from arcade_envs.baselines.curves import draw_curves
from arcade_envs.loading.records import Record, read_record


def main(path: str) -> None:
    runs: dict[str, list[Record]] = defaultdict(list)
    for file in sorted(WEIGHTS.glob("*.safetensors")):
        if (record := read_record(file)).curves:
            runs[f"{record.recipe} on {record.env_id}"].append(record)
    draw_curves(runs, Path(path))


if __name__ == "__main__":
    main(sys.argv[1])
