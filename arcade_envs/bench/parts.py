"""What `bench` asks of a game beyond its rules: two late parts of its `GameSpec`."""

from collections.abc import Callable, Generator
from typing import Any, Protocol

import numpy as np

from arcade_envs.agent import Policy, Setup
from arcade_envs.bench.outcomes import Outcome, Played
from arcade_envs.registry import game_spec


class Contest(Protocol):
    """`spec.contest`, usually a module: given boards, solvers, and the grades of `--grade`."""

    DECIDED_BY_BOARDS: tuple[str, ...]
    """The arguments that cannot be set beside given boards."""
    SKILLS: tuple[str, ...]
    """The parts of the gap to `spec.reference`. Given boards leave out the first."""

    def collect_boards(self, sources: Any, warn: Callable[[str], None], /) -> list[tuple[str, np.ndarray]]:
        """The name and the content of each board."""

    def size_of(self, board: np.ndarray, /) -> dict[str, int]:
        """The arguments under which the board can be played."""

    def lay_boards(self, game: Any, boards: list[np.ndarray], seeds: np.ndarray, /) -> np.ndarray:
        """Start one board per slot, and return the first action, which is the same for every entrant."""

    def FunctionPolicy(self, function: Callable[..., Any], setup: Setup, /) -> Policy: ...

    def ProgramPolicy(self, command: list[str], setup: Setup, /) -> Policy: ...

    def positions(self, game: Any, /) -> np.ndarray:
        """A copy of what a player can see, for each slot."""

    def grade_loss(self, position: np.ndarray, setup: Setup, /) -> Outcome:
        """What kind of loss it is to lose in this position."""

    def take_over(self, positions: np.ndarray, setup: Setup, skills: int, /) -> np.ndarray:
        """The reference's action in each position that needs one of the first so many skills, or else -1."""


class TextPlayer(Protocol):
    """What `spec.text_player` returns for a job, the number of an entrant, and that entrant's `LLM`."""

    entrant: int

    def play_all(self, episodes: np.ndarray, /) -> Generator[tuple[Played, list[Any]], None, None]:
        """Each game as it ends, beside an empty list: nothing of it is left to play."""


def contest_of(env_id: str, wanted: str = "contest") -> Contest:
    spec = game_spec(env_id)
    if spec.contest is None:
        raise ValueError(f"{spec.name} offers no {wanted}")
    return spec.contest.load()


def text_player_of(env_id: str) -> Callable[[Any, int, Any], TextPlayer]:
    spec = game_spec(env_id)
    if spec.text_player is None:
        raise ValueError(f"{spec.name} offers no text for a language model to play")
    return spec.text_player.load()
