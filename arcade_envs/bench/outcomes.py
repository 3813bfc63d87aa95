"""What is kept of an episode."""

from collections.abc import Iterable
from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np


class Outcome(IntEnum):
    """How an episode ended. Files hold the names, in lower case."""

    UNPLAYED = 0
    WON = 1
    LOST = 2
    FORCED_GUESS = 3
    BLUNDER = 4
    TRUNCATED = 5
    CRASHED = 6
    STALLED = 7
    NONSENSE = 8
    FORFEITED = 9


OUTCOME_NAMES = [outcome.name.lower() for outcome in Outcome]
FAILURES = (Outcome.CRASHED, Outcome.STALLED, Outcome.NONSENSE)
RECORD = np.dtype([("score", np.int64), ("moves", np.int64), ("seconds", np.float64), ("outcome", np.uint8)])
TEXT_COUNTS = ("safe_moves", "safe_chances", "illegal_moves", "prompt_tokens", "completion_tokens")
TEXT_RECORD = np.dtype(RECORD.descr + [(name, np.int64) for name in TEXT_COUNTS])
"""That of a language model."""

Endings = dict[int, tuple[int, ...]]

_MAX_CAUSE = 300


class Played(NamedTuple):
    """Some finished episodes of one entrant."""

    entrant: int
    episodes: list[int]
    records: np.ndarray
    causes: dict[int, str]
    """Why the entrant failed, by episode."""

    def endings(self) -> Endings:
        """What must be the same when they are played again. A stall may be the machine's fault."""
        figures = zip(self.episodes, self.records[["score", "moves", "outcome"]].tolist(), strict=True)
        return {episode: ending for episode, ending in figures if ending[-1] != Outcome.STALLED}


class FaultError(Exception):
    """An entrant failed. That costs it an episode, and does not end the run."""

    def __init__(self, outcome: Outcome, cause: str) -> None:
        super().__init__(outcome, cause)
        self.outcome, self.cause = outcome, printable(cause[:_MAX_CAUSE])


def printable(text: str) -> str:
    """One line that cannot steer a terminal."""
    return "".join(character if character.isprintable() else " " for character in text).strip()


def distinct(wanted: Iterable[str]) -> list[str]:
    """The names, with a number after each that has come before."""
    names: list[str] = []
    for stem in wanted:
        name, copies = stem, 1
        while name in names:
            copies += 1
            name = f"{stem} ({copies})"
        names.append(name)
    return names


def column(records: np.ndarray, name: str) -> list[Any]:
    """One field of the records, as JSON holds it."""
    if name == "outcome":
        return [OUTCOME_NAMES[code] for code in records[name].tolist()]
    return records[name].tolist()


def from_columns(columns: dict[str, Any]) -> np.ndarray:
    if unknown := {*columns["outcome"]} - {*OUTCOME_NAMES}:
        raise ValueError(f"{unknown.pop()!r} is no outcome")
    records = np.zeros(len(columns["outcome"]), TEXT_RECORD if TEXT_COUNTS[0] in columns else RECORD)
    for name in records.dtype.names or ():
        values = columns[name]
        if len(values) != len(records):
            raise ValueError(f"{name} has {len(values)} entries, and outcome has {len(records)}")
        records[name] = [Outcome[value.upper()] for value in values] if name == "outcome" else values
    return records
