"""How fast `text.puzzles` is, and how its difficulties are spread: `python -m benchmarks.puzzles`."""

import time
from collections import Counter
from typing import Any

from arcade_envs import text

SEED = 2024
CASES: list[tuple[str, int, dict[str, Any]]] = [
    ("beginner", 10_000, {}),
    ("beginner, from a range of tasks", 10_000, {"num_tasks": 1_000_000}),
    ("beginner, in an even mix", 100, {"mix": dict.fromkeys(text.DIFFICULTIES, 1)}),
    ("expert", 500, {"env_id": "expert"}),
]


def main() -> None:
    for name, count, arguments in CASES:
        text.puzzles(1, SEED, **arguments)  # loads the compiled code
        start = time.process_time()
        rows = text.puzzles(count, SEED, **arguments)
        rate = count / (time.process_time() - start)
        found = Counter(row["difficulty"] for row in rows)
        shares = ", ".join(f"{level} {found[level] / count:.2%}" for level in text.DIFFICULTIES)
        print(f"{name}: {rate:,.0f} puzzles per CPU second; {shares}")


if __name__ == "__main__":
    main()
