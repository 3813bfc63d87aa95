"""The format of a snapshot: a dict of arrays with a `version`.

Version 1 lacks the keys for tasks, difficulty and frame stacks, and is only read.
"""

from collections.abc import Collection, Iterable, Mapping
from typing import Any, Protocol

import numpy as np

from arcade_envs._util import checks
from arcade_envs.game.backend import NO_LIMIT, Field, State

VERSION = 2
_COMMON = {
    "rng_key": Field(np.uint64, (), 0, 2**64 - 1),
    "rng_draws": Field(np.uint64, (), 0, NO_LIMIT),
    "steps": Field(np.int64, (), 0, NO_LIMIT),
}


class Stored(Protocol):
    """What a snapshot asks of a `Game`."""

    num_slots: int
    state_fields: dict[str, Field]
    added_fields: dict[str, Field]

    def state_value(self, key: str) -> np.ndarray: ...
    def usual_values(self) -> dict[str, Any]: ...
    def may_omit(self, state: Mapping[str, Any]) -> Collection[str]: ...


def write(game: Stored) -> State:
    state = {"version": np.full(game.num_slots, VERSION)}
    for key, (dtype, shape, _, _) in (_COMMON | game.state_fields | game.added_fields).items():
        state[key] = game.state_value(key).astype(dtype).reshape(game.num_slots, *shape)
    return state


def read(game: Stored, state: Mapping[str, Any], batched: bool) -> State:
    """Checked copies with a slot axis, and with the values that version 1 leaves unsaid."""
    required = {"version": Field(np.int64, (), 1, VERSION), **_COMMON, **game.state_fields}
    fields, usual = required | game.added_fields, game.usual_values()
    checks.known_keys("state key", state, fields)
    _require(state, required)
    checked = {}
    for key, (dtype, shape, low, high) in fields.items():
        full_shape = (game.num_slots, *shape)
        if key in state:
            values = checks.array(
                f"state[{key!r}]", state[key], dtype, full_shape if batched else shape, low, high
            )
            checked[key] = np.broadcast_to(values, full_shape)
        elif key in usual:
            checked[key] = np.full(full_shape, usual[key], dtype)
    if checked["version"].max() > 1:
        _require(
            state, [key for key in usual if key not in game.may_omit(state)], ", which its 'version' has"
        )
    return checked


def _require(state: Mapping[str, Any], keys: Iterable[str], why: str = "") -> None:
    if missing := [key for key in keys if key not in state]:
        raise ValueError(f"the state lacks {', '.join(missing)}{why}; start from what get_state() returns")
