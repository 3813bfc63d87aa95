"""A batch of games: what the faces step, seed, copy and store."""

import dataclasses
import math
import secrets
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from typing import Any, ClassVar, TypeVar

import numpy as np

from arcade_envs._util import checks
from arcade_envs.game.backend import COMMON_FIELDS, NO_LIMIT, Field, Output, State
from arcade_envs.game.spec import GameSpec
from arcade_envs.random import keys_from_seeds

STATE_VERSION = 1
MAX_SLOTS = 2**24
MAX_OBSERVATION_BYTES = 2**34

AnyGame = TypeVar("AnyGame", bound="Game")


class Game(ABC):
    """Independent games in NumPy arrays. The place of one game in the batch is its slot."""

    spec: ClassVar[GameSpec]
    options_class: ClassVar[type]
    """A dataclass of the game's arguments, which checks them."""
    info_class: ClassVar[type]
    """A named tuple with the keys of `info_fields`."""
    slot_arrays: ClassVar[tuple[str, ...]] = ("slots",)
    """Those of the `arrays` that have a leading slot axis."""
    reset_options: ClassVar[tuple[str, ...]] = ()

    options: Any
    num_actions: int
    observation: Field
    info_fields: dict[str, Field]
    state_fields: dict[str, Field]

    def __init__(
        self, num_slots: int, /, *, backend: str | None = None, step_cap: int | None = None, **arguments: Any
    ) -> None:
        names = [field.name for field in dataclasses.fields(self.options_class)]
        checks.known_keys("argument", arguments, [*names, "backend", "render_mode"], TypeError)
        self.options = self.options_class(**arguments)
        self.num_slots: int = checks.whole_number("num_envs", num_slots, 1, MAX_SLOTS)
        backends = self.spec.backends
        self.backend: str = checks.one_of(
            "backend", next(iter(backends)) if backend is None else backend, backends
        )
        self.step_cap = step_cap
        self._draws = self.options.obs_type != self.spec.obs_types[0]
        self._describe()
        self._check_size()
        self._rules: Any = backends[self.backend].load()
        self.arrays = self._allocate()
        self._step = self._typed_step()
        self.reset(np.ones(self.num_slots, bool))
        self.seed(secrets.randbits(64))

    @abstractmethod
    def _describe(self) -> None:
        """Set `num_actions`, `observation`, `info_fields` and `state_fields` from the options."""

    @abstractmethod
    def _allocate(self) -> Any:
        """The named tuple of arrays on which the back ends work."""

    @property
    def slots(self) -> np.ndarray:
        """One record per slot, beginning with `COMMON_FIELDS`."""
        return self.arrays.slots

    def reset(self, which: np.ndarray, **options: Any) -> None:
        """Start new games in the slots of the mask `which`. Options come from `check_reset_options`."""
        self._rules.reset(self.arrays, which)

    def step(self, actions: np.ndarray, restart: bool, out: Output) -> None:
        """`Backend.step`, for actions as `checks.actions` returns them.

        Back ends make the default observation, and `_draw` makes any other.
        """
        if self._draws:
            self._step(self.arrays, actions, restart, Output(None, *out[1:]))
            self._draw(out.observation)
        else:
            self._step(self.arrays, actions, restart, out)

    def _typed_step(self) -> Callable[..., None]:
        """A game's types never change, so Numba need not inspect a dozen arrays on every call."""
        step, out = self._rules.step, self.select(slice(1)).new_output()
        example = self.arrays, np.zeros(1, np.int64), False, Output(None, *out[1:]) if self._draws else out
        return step.compile(tuple(map(step.typeof_pyval, example))) if hasattr(step, "compile") else step

    def observe(self, out: Output) -> None:
        self._rules.observe(self.arrays, Output(None, *out[1:]) if self._draws else out)
        if self._draws:
            self._draw(out.observation)

    def _draw(self, observations: np.ndarray) -> None:
        self.spec.viewer.load().draw_observations(self, observations)

    def prepare(self, actions: np.ndarray) -> None:  # noqa: B027
        """Do whatever part of the coming step can fail, so that a failure leaves no slot stepped."""

    def check_reset_options(self, options: Mapping[str, Any]) -> dict[str, Any]:
        checks.known_keys("reset option", options, self.reset_options)
        return dict(options)

    def seed(self, seeds: int | np.ndarray, which: Any = slice(None)) -> None:
        """Restart the random streams of some slots from one uint64 a slot, or from `seeds` + the slot."""
        if not isinstance(seeds, np.ndarray):
            seeds = np.uint64(seeds) + np.arange(self.num_slots, dtype=np.uint64)
        self.slots["rng_key"][which] = keys_from_seeds(seeds[which])
        self.slots["rng_draws"][which] = 0

    def new_output(self) -> Output:
        count, (dtype, shape, _, _) = self.num_slots, self.observation
        return Output(
            np.empty((count, *shape), dtype),
            np.empty(count),
            np.empty(count, bool),
            np.empty(count, bool),
            self.new_info(),
        )

    def new_info(self) -> Any:
        count, fields = (self.num_slots,), self.info_fields.items()
        return self.info_class(
            **{key: np.empty(count + shape, dtype) for key, (dtype, shape, _, _) in fields}
        )

    def look(self) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """The present observation and info, in new arrays."""
        out = self.new_output()
        self.observe(out)
        return out.observation, out.info._asdict()

    def restart(self, which: np.ndarray) -> tuple[np.ndarray, dict[str, np.ndarray]]:
        """Reset the slots of the mask `which`, and look at those alone."""
        self.reset(which)
        return self.select(which.nonzero()[0]).look()

    def select(self: AnyGame, slots: slice | np.ndarray) -> AnyGame:
        """Some of the games: a live view for a slice, and a copy for an array of slot numbers."""
        part = object.__new__(type(self))
        vars(part).update(vars(self))
        part.arrays = self.arrays._make(
            _take(array, slots) if name in self.slot_arrays else array
            for name, array in zip(self.arrays._fields, self.arrays, strict=True)
        )
        part.num_slots = len(part.slots)
        return part

    def get_state(self) -> State:
        """Copies of everything that decides the future of the games, each with a leading slot axis."""
        state = {"version": np.full(self.num_slots, STATE_VERSION)}
        for key, field in self._all_state_fields().items():
            state[key] = self._state_value(key).astype(field.dtype).reshape(self.num_slots, *field.shape)
        return state

    def set_state(self, state: Mapping[str, Any], *, batched: bool = True) -> None:
        """Check a snapshot and put it back. Without `batched` its values have no slot axis."""
        fields = {"version": Field(np.int64, (), 1, STATE_VERSION), **self._all_state_fields()}
        checks.known_keys("state key", state, fields)
        if missing := [key for key in fields if key not in state]:
            raise ValueError(f"the state lacks {', '.join(missing)}; start from what get_state() returns")
        checked = {}
        for key, (dtype, shape, low, high) in fields.items():
            expected = (self.num_slots, *shape) if batched else shape
            values = checks.array(f"state[{key!r}]", state[key], dtype, expected, low, high)
            checked[key] = values.reshape(self.num_slots, *shape)
        self._restore(checked)
        for key, _ in COMMON_FIELDS:
            self.slots[key] = checked[key]

    def _state_value(self, key: str) -> np.ndarray:
        return self.slots[key]

    @abstractmethod
    def _restore(self, state: State) -> None:
        """Check that the `state_fields` agree with each other, then store them and what they imply."""

    def _all_state_fields(self) -> dict[str, Field]:
        return {
            "rng_key": Field(np.uint64, (), 0, 2**64 - 1),
            "rng_draws": Field(np.uint64, (), 0, NO_LIMIT),
            "steps": Field(np.int64, (), 0, NO_LIMIT),
            **self.state_fields,
        }

    def _check_size(self) -> None:
        each = math.prod(self.observation.shape) * np.dtype(self.observation.dtype).itemsize
        if self.num_slots * each > MAX_OBSERVATION_BYTES:
            raise ValueError(
                f"num_envs must be at most {MAX_OBSERVATION_BYTES // each:,} with these arguments, not "
                f"{self.num_slots:,}: one step's observations may take {MAX_OBSERVATION_BYTES >> 30} GiB"
            )

    def __reduce__(self) -> tuple[Any, ...]:
        # A pickle holds the arguments and the versioned snapshot, so it outlives changes to the arrays.
        arguments = {**dataclasses.asdict(self.options), "backend": self.backend, "step_cap": self.step_cap}
        return _unpickle, (type(self), self.num_slots, arguments, self.get_state())


def _unpickle(game_class: type[Game], num_slots: int, arguments: dict[str, Any], state: State) -> Game:
    game = game_class(num_slots, **arguments)
    game.set_state(state)
    return game


def _take(array: np.ndarray, slots: slice | np.ndarray) -> np.ndarray:
    # Indexing would copy records a field at a time.
    return array[slots] if isinstance(slots, slice) else array.take(slots, axis=0)
