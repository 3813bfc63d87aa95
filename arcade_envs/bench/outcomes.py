"""What is kept of an episode."""

from enum import IntEnum
from typing import Any, NamedTuple

import numpy as np

from arcade_envs._util.words import printable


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
    UNANSWERED = 10


OUTCOME_NAMES = [outcome.name.lower() for outcome in Outcome]
FAILURES = (Outcome.CRASHED, Outcome.STALLED, Outcome.NONSENSE)
RECORD = np.dtype([("score", np.int64), ("moves", np.int64), ("seconds", np.float64), ("outcome", np.uint8)])
TEXT_COUNTS = (
    "safe_moves",
    "safe_chances",
    "illegal_moves",
    "prompt_tokens",
    "completion_tokens",
    "cut_replies",
    "refusals",
)
TEXT_RECORD = np.dtype(RECORD.descr + [(name, np.int64) for name in TEXT_COUNTS])
"""That of a language model."""
GAP = "gap_"
"""Before the name of a skill, a field that is 1 where help with it won the game, and -1 where it lost it."""

Endings = dict[int, tuple[int, ...]]

_MAX_CAUSE = 300


class Played(NamedTuple):
    """Some finished episodes of one entrant."""

    entrant: int
    episodes: list[int]
    records: np.ndarray
    causes: dict[int, str]
    """Why the entrant failed, by episode."""

    def without_stalls(self) -> "Played":
        kept = self.records["outcome"] != Outcome.STALLED
        episodes = np.compress(kept, self.episodes).tolist()
        causes = {episode: self.causes[episode] for episode in episodes if episode in self.causes}
        return Played(self.entrant, episodes, self.records[kept], causes)

    def endings(self) -> Endings:
        """What must be the same when they are played again. A stall may be the machine's fault."""
        _, episodes, records, _ = self.without_stalls()
        return dict(zip(episodes, records[["score", "moves", "outcome"]].tolist(), strict=True))


class FaultError(Exception):
    """An entrant failed. That costs it an episode, and does not end the run."""

    def __init__(self, outcome: Outcome, cause: str) -> None:
        super().__init__(outcome, cause)
        self.outcome, self.cause = outcome, printable(" ".join(cause[:_MAX_CAUSE].split()))


def to_columns(records: np.ndarray) -> dict[str, np.ndarray]:
    """A copy of each field, with names for the outcomes."""
    numbers = {name: records[name].copy() for name in records.dtype.names or ()}
    return numbers | {"outcome": np.array(OUTCOME_NAMES, object)[records["outcome"]]}


def from_columns(columns: dict[str, Any]) -> np.ndarray:
    if unknown := {*columns["outcome"]} - {*OUTCOME_NAMES}:
        raise ValueError(f"{unknown.pop()!r} is no outcome")
    more = [(name, np.int64) for name in columns if name in TEXT_COUNTS or name.startswith(GAP)]
    records = np.zeros(len(columns["outcome"]), RECORD.descr + more)
    for name in records.dtype.names or ():
        values = columns[name]
        if len(values) != len(records):
            raise ValueError(f"{name} has {len(values)} entries, and outcome has {len(records)}")
        records[name] = [Outcome[value.upper()] for value in values] if name == "outcome" else values
    return records
