"""What the model reads."""

import functools

import numpy as np

RULES = """\
This is Minesweeper on a grid of {rows} rows and {cols} columns, which hides {mines} mines in all.
A # is a hidden cell. A digit is an open cell, and counts the mines among the up to 8 cells that touch it.
You win by revealing every cell that has no mine, and lose if you reveal a mine.
Row numbers are on the left and column numbers on top. Both start at 0.

{grid}

"""

PROMPT = RULES + "Choose one hidden cell that is safe. End your answer with: reveal ROW COL"
"""The default wording. No move can be read from it, so a model that repeats it earns nothing."""

_SYMBOLS = "012345678#F?*"  # by the numbers of `minesweeper/codes.py`


def checked_prompt(prompt: str) -> str:
    if not isinstance(prompt, str):
        raise TypeError(f"prompt must be a string, not {type(prompt).__name__}")
    if "{grid}" not in prompt:
        raise ValueError("prompt must hold {grid}, and may hold {rows}, {cols} and {mines}")
    return prompt


def fill(prompt: str, grid: np.ndarray, mines: int) -> str:
    rows, cols = grid.shape
    table = _empty_table(rows, cols).format(*[_SYMBOLS[code] for code in grid.ravel().tolist()])
    # Not str.format, which would trip over the braces of \boxed{} or JSON in a user's wording.
    for field, value in ("{rows}", rows), ("{cols}", cols), ("{mines}", mines), ("{grid}", table):
        prompt = prompt.replace(field, str(value))
    return prompt


@functools.lru_cache(maxsize=8)
def _empty_table(rows: int, cols: int) -> str:
    """The row and column numbers, and a format field for each cell."""
    margin, width = len(str(rows - 1)), len(str(cols - 1))
    header = " " * (margin + 2) + "".join(f" {col:>{width}}" for col in range(cols))
    return "\n".join([header, *(f"{row:>{margin}} |" + (" " * width + "{}") * cols for row in range(rows))])
