"""What a way of training must offer, and how a name leads to one."""

import dataclasses
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import partial
from pathlib import Path
from typing import Any, ClassVar, Protocol

import torch

from arcade_envs._util import checks
from arcade_envs.agent import Policy, Setup
from arcade_envs.game import Late
from arcade_envs.loading.imports import import_callable
from arcade_envs.registry import game_spec

Tensors = dict[str, torch.Tensor]

_FOR_ANY_GAME: dict[str, Late[Any]] = {"ppo": Late("arcade_envs.baselines.ppo:PlainPPO")}
_MOST = 2**24
_CHECKS: dict[Any, Callable[[str, Any], Any]] = {
    int: partial(checks.whole_number, low=1, high=_MOST),
    float: partial(checks.real_number, low=0, high=1e6),
    bool: partial(checks.one_of, choices=(False, True)),
}


def count_from(low: int, default: int) -> Any:
    """A recipe's whole number whose least value is not 1."""
    check = partial(checks.whole_number, low=low, high=_MOST)
    return dataclasses.field(default=default, metadata={"check": check})


class Learner(Protocol):
    """A network in training, with its optimiser and its games."""

    checkpoint: str
    """The name of the file for `save` and `restore`."""
    network: torch.nn.Module
    steps: int

    def start(self, seed: int) -> None:
        """Begin new games."""

    def update(self, progress: float) -> None:
        """Play and learn a little. `progress` runs from 0 to 1 over the budget."""

    def figures(self) -> dict[str, float]:
        """How the games have gone since the last call."""

    def save(self, path: Path) -> None: ...

    def restore(self, path: Path) -> None: ...


@dataclasses.dataclass
class Recipe(ABC):
    """Its fields are the settings that a run records and `--tune` changes."""

    sees: ClassVar[str]
    """The observation and all that is done to it, in words."""
    obs_type: ClassVar[str | None] = None
    """None is the game's default."""

    def __post_init__(self) -> None:
        for field in dataclasses.fields(self):
            if check := field.metadata.get("check") or _CHECKS.get(field.type):
                setattr(self, field.name, check(field.name, getattr(self, field.name)))

    @abstractmethod
    def default_steps(self, setup: Setup) -> int: ...

    @abstractmethod
    def learner(self, setup: Setup, device: torch.device) -> Learner: ...

    @abstractmethod
    def player(self, setup: Setup, tensors: Tensors) -> Policy:
        """The policy of a learner's `network.state_dict()`."""

    @classmethod
    def shipped(cls, setup: Setup) -> str | None:
        """The name of the packaged weights that suit the setup."""
        return None


def recipe_class(name: str, env_id: str) -> type[Recipe]:
    """One of the game's recipes, or the `module:name` or `file.py:name` of another."""
    if ":" not in name:
        recipes = {**_FOR_ANY_GAME, **game_spec(env_id).recipes}
        return recipes[checks.one_of(f"the recipe for {env_id}", name, recipes)].load()
    found = import_callable(name)
    if not (isinstance(found, type) and issubclass(found, Recipe)):
        raise TypeError(f"{name} must be a subclass of arcade_envs.baselines.Recipe")
    return found


def make_recipe(name: str, env_id: str, settings: Mapping[str, Any]) -> Recipe:
    found = recipe_class(name, env_id)
    checks.known_keys(f"setting of {name}", settings, [field.name for field in dataclasses.fields(found)])
    return found(**settings)
