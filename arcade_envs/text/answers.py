"""What the model writes: finding the move in an answer, and grading it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcade_envs import minesweeper
from arcade_envs.minesweeper.codes import EXPLODED, HIDDEN

SAFE, GUESS, ILLEGAL = 1, 0, -1

Completion = str | Sequence[Mapping[str, Any]]

# The search is linear because a gap can be split into its pieces in only one way, and cannot hold "reveal".
_MARK = r"""[ \t\xa0,;:=*_`'"()\[\]{}<>$\\~|]"""
_WORD = (
    r"(?:the|cell|square|at|in|and|row|r|column|col|c|boxed|text(?:bf|tt)?|mathrm|quad|left|right)(?![a-z])"
)
_NUMBER = r"[-\u2212]?\d+(?:\.\d+)?"
_MOVE = re.compile(
    rf"(?<![a-z])reveal(?![a-z])(?:{_MARK}|{_WORD}|[\r\n])*({_NUMBER})((?:{_MARK}|{_WORD})+)({_NUMBER})",
    re.IGNORECASE,
)
_ROW = re.compile(r"(?<![a-z])r(ow)?(?![a-z])", re.IGNORECASE)
_MAX_DIGITS = 9  # int() takes quadratic time, or raises, on very long numbers


class IllegalMoveError(ValueError):
    """Its message tells the model what was wrong, and repeats none of the model's own text."""


def parse(answer: str) -> tuple[int, int] | None:
    """The row and column of an answer's last `reveal ROW COL`, or None if that cannot be read."""
    moves = _MOVE.findall(answer)
    if not moves:
        return None
    first, gap, second = moves[-1]
    if any("." in number or len(number) > _MAX_DIGITS for number in (first, second)):
        return None
    row, col = (int(number.replace("\u2212", "-")) for number in (first, second))
    return (col, row) if _ROW.search(gap) else (row, col)  # as in "reveal column 4, row 3"


def legal_move(answer: str, grid: np.ndarray) -> tuple[int, int]:
    """The hidden cell that an answer reveals."""
    move, (rows, cols) = parse(answer), grid.shape
    if move is None:
        raise IllegalMoveError("Your answer held no move. Write reveal ROW COL, with two whole numbers.")
    row, col = move
    if not (0 <= row < rows and 0 <= col < cols):
        raise IllegalMoveError(
            f"Row {row}, column {col} is off the grid. "
            f"Rows go from 0 to {rows - 1}, and columns from 0 to {cols - 1}."
        )
    if not HIDDEN <= grid[row, col] < EXPLODED:
        raise IllegalMoveError(f"Row {row}, column {col} is already open. Choose a hidden cell.")
    return move


def grade(
    completions: Sequence[Completion], grid: Sequence[Any], mines: Sequence[int], **ignored: Any
) -> list[float]:
    """For each puzzle: 1 for a certainly safe cell, 0 for any other hidden cell, -1 for no legal move.

    This is a reward function in TRL's form. A completion is a string or a list of chat messages.
    """
    if isinstance(completions, str) or np.ndim(mines) != 1:
        raise TypeError("completions, grid and mines must be lists, with one entry per puzzle")
    if not len(completions) == len(grid) == len(mines):
        raise ValueError(
            "completions, grid and mines must have one entry per puzzle, "
            f"not {len(completions)}, {len(grid)} and {len(mines)}"
        )
    return [
        float(_grade_one(_answer_in(completion), np.asarray(cells), total))
        for completion, cells, total in zip(completions, grid, mines, strict=True)
    ]


def _grade_one(answer: str, grid: np.ndarray, mines: int) -> int:
    risks = minesweeper.mine_probabilities(grid, mines)  # first, so that a bad puzzle always raises
    try:
        return SAFE if risks[legal_move(answer, grid)] == 0 else GUESS
    except IllegalMoveError:
        return ILLEGAL


def _answer_in(completion: Completion) -> str:
    """All that the model itself wrote, without what tools or users said in between."""
    if isinstance(completion, str):
        return completion
    texts = []
    for message in completion:
        if message.get("role", "assistant") == "assistant":
            content = message.get("content") or []
            texts += [content] if isinstance(content, str) else [part.get("text", "") for part in content]
    return "\n".join(texts)
