"""What the model writes: finding the move in an answer, and grading it."""

import re
from collections.abc import Mapping, Sequence
from typing import Any

import numpy as np

from arcade_envs._util.checks import ArgumentError
from arcade_envs.minesweeper.analysis.grading import Assessment
from arcade_envs.minesweeper.codes import EXPLODED, HIDDEN

SAFE, GUESS, ILLEGAL = 1, 0, -1

Completion = str | Sequence[Mapping[str, Any]]

_TAG = re.compile(r"</?(?:think|thinking|thought|reasoning)>|\[/?THINK\]", re.IGNORECASE)

# The search is linear because a gap can be split into its pieces in only one way, and cannot hold "reveal".
_INVISIBLE, _FULL_WIDTH = r"\u200b\u2060\ufeff", r"\u3001\u3010\u3011\uff08\uff09\uff0c\uff1a\uff1b\uff1d"
_MARK = rf"""[\s,;:=*_`'"()\[\]{{}}<>$\\~|{_INVISIBLE}{_FULL_WIDTH}]|-(?=\s)"""
_WORD = (
    r"(?:the|cell|square|at|in|and|row|r|column|col|c|boxed|text(?:bf|tt)?|mathrm|quad|left|right)(?![a-z])"
)
_NUMBER = r"[-\u2212]?\d+(?:\.\d+)?"
_MOVE = re.compile(
    rf"(?<![a-z])reveal(?![a-z])(?:{_MARK}|{_WORD})*({_NUMBER})((?:{_MARK}|{_WORD})+)({_NUMBER})",
    re.IGNORECASE,
)
_ROW = re.compile(r"(?<![a-z])r(ow)?(?![a-z])", re.IGNORECASE)
_BARE_LINE_BREAK = re.compile(r"[^a-z\n]*\n[^a-z]*", re.IGNORECASE)
_MORE_WORDS = re.compile(r"[^\w\n<]*\w")
_WHOLE = re.compile(r"(-?\d{1,9})(?:\.0+)?")  # int() takes quadratic time, or raises, on very long numbers


class IllegalMoveError(ValueError):
    """Its message tells the model what was wrong, and repeats none of the model's own text."""


def parse(answer: str) -> tuple[int, int] | None:
    """The row and column of an answer's last `reveal ROW COL`, or None. Thinking holds no move."""
    moves = [move for said in _outside_thoughts(answer) for move in _MOVE.finditer(said) if _is_one(move)]
    if not moves:
        return None
    first, gap, second = moves[-1].groups()
    row, col = whole_number(first), whole_number(second)
    if row is None or col is None:
        return None
    return (col, row) if _ROW.search(gap) else (row, col)  # as in "reveal column 4, row 3"


def whole_number(written: str) -> int | None:
    match = _WHOLE.fullmatch(written.strip().replace("\u2212", "-"))
    return int(match[1]) if match else None


def _outside_thoughts(answer: str) -> list[str]:
    """A thought may lack its end, if it was cut off, or its start, if that was in the prompt."""
    pieces: list[str] = []
    start, thinking = 0, False
    for tag in _TAG.finditer(answer):
        closes = "/" in tag[0]
        if not thinking and closes:
            pieces.clear()
        elif not thinking:
            pieces.append(answer[start : tag.start()])
        start, thinking = tag.end(), not closes
    return pieces if thinking else [*pieces, answer[start:]]


def _is_one(move: re.Match[str]) -> bool:
    """A number that starts a new line of prose, such as the next item of a list, is no column."""
    return not (_BARE_LINE_BREAK.fullmatch(move[2]) and _MORE_WORDS.match(move.string, move.end()))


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
    completions: Sequence[Completion],
    grid: Sequence[Any],
    mines: Sequence[int],
    prompts: Sequence[Any] | None = None,
    **ignored: Any,
) -> list[float]:
    """For each puzzle: 1 for a certainly safe cell, 0 for any other hidden cell, -1 for no legal move.

    This is a reward function in TRL's form. A completion is a string or a list of chat messages.
    """
    if isinstance(completions, str) or np.ndim(mines) != 1:
        raise ArgumentError("completions, grid and mines must be lists, with one entry per puzzle")
    if not len(completions) == len(grid) == len(mines):
        raise ValueError(
            "completions, grid and mines must have one entry per puzzle, "
            f"not {len(completions)}, {len(grid)} and {len(mines)}"
        )
    puzzles = zip(completions, prompts or [None] * len(grid), grid, mines, strict=True)
    return [
        float(_grade_one(_answer_in(completion, prompt), Assessment(cells, total)))
        for completion, prompt, cells, total in puzzles
    ]


def _grade_one(answer: str, position: Assessment) -> int:
    try:
        return SAFE if position.is_safe(legal_move(answer, position.grid)) else GUESS
    except IllegalMoveError:
        return ILLEGAL


def _answer_in(completion: Completion, prompt: Any) -> str:
    """What the model itself said, without its chunks of thinking or what tools and users said in between."""
    if isinstance(completion, str):
        starts_thought = isinstance(prompt, str) and prompt.rstrip().endswith("<think>")
        return "<think>" * starts_thought + completion
    said = []
    for message in completion:
        if message.get("role", "assistant") == "assistant":
            content = message.get("content") or []
            chunks = [{"text": content}] if isinstance(content, str) else content
            texts = [chunk.get("text") or "" for chunk in chunks if chunk.get("type", "text") == "text"]
            said += _outside_thoughts("\n".join(texts))
    return "\n".join(said)
