"""Everything that decides the results of a run, and its division into chunks."""

import dataclasses
import itertools
import math
from collections.abc import Iterator, Sequence
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

from arcade_envs._util import checks
from arcade_envs.agent import Setup
from arcade_envs.bench.entrants import Agent, Entrant, Program, Solver
from arcade_envs.minesweeper.analysis.boards import size_of
from arcade_envs.random import derive_seed, number

# What a seed is derived for. Large, so that a training script's small purposes give other seeds.
_GAMES, _AGENTS = 0xBE00, 0xBE01
_SOLVER_CHUNK = 32
_MAX_NUMBERS_IN_BATCH = 2**26


def episode_seed(seed: int, episode: int) -> int:
    """The seed with which `env.reset` starts this episode of a run with this `seed`."""
    episode = checks.whole_number("episode", episode, 0, 2**63)
    return int(episode_seeds(checks.seed(seed), [episode])[0])


def episode_seeds(seed: int, episodes: Sequence[int]) -> np.ndarray:
    return number(np.uint64(derive_seed(seed, _GAMES)), np.array(episodes, np.uint64))


class Chunk(NamedTuple):
    """The unit of work that is sent out and saved. The episodes of a batch are played side by side."""

    entrant: int
    batches: list[list[int]]


@dataclasses.dataclass(frozen=True)
class Job:
    setup: Setup
    given_kwargs: dict[str, Any]
    """The arguments as the user gave them. Some, such as `max_episode_steps`, are not in the setup."""
    entrants: list[Entrant]
    names: list[str]
    episodes: int
    seed: int
    boards: list[np.ndarray]
    grade: bool
    time_limit: float
    record: Path | None
    """The folder for replays."""
    only_losses: bool

    def board(self, episode: int) -> np.ndarray:
        return self.boards[episode % len(self.boards)]

    def size(self, episode: int) -> dict[str, int]:
        """The arguments that this episode's board decides."""
        return size_of(self.board(episode)) if self.boards else {}

    def agent_setup(self, size: dict[str, int]) -> Setup:
        return Setup(self.setup.env_id, {**self.setup.env_kwargs, **size}, derive_seed(self.seed, _AGENTS))

    def chunks(self, waiting: Sequence[np.ndarray], batch_size: int, workers: int) -> Iterator[Chunk]:
        """The `waiting` episodes of each entrant. Entrants take turns, so that all of them make progress."""
        largest = size_of(max(self.boards, key=np.size)) if self.boards else {}
        envs: Any = gym.make_vec(self.setup.env_id, **self.agent_setup(largest).env_kwargs, backend="numpy")
        batch_size = min(batch_size, max(1, _MAX_NUMBERS_IN_BATCH // math.prod(envs.game.observation.shape)))
        each = [self._chunks_of(*entry, batch_size, workers) for entry in enumerate(waiting)]
        return filter(None, itertools.chain.from_iterable(itertools.zip_longest(*each)))

    def chunk(self, entrant: int, episodes: list[int]) -> Chunk:
        if isinstance(self.entrants[entrant], Solver | Program):
            return Chunk(entrant, [[episode] for group in self._by_size(episodes) for episode in group])
        return Chunk(entrant, self._by_size(episodes) if self.boards else [episodes])

    def _chunks_of(self, entrant: int, waiting: np.ndarray, batch_size: int, workers: int) -> Iterator[Chunk]:
        fair_share = max(1, -(-len(waiting) // workers))
        length = min(batch_size if isinstance(self.entrants[entrant], Agent) else _SOLVER_CHUNK, fair_share)
        for start in range(0, len(waiting), length):
            yield self.chunk(entrant, waiting[start : start + length].tolist())

    def _by_size(self, episodes: list[int]) -> list[list[int]]:
        groups: dict[tuple[int, ...], list[int]] = {}
        for episode in episodes:
            groups.setdefault(tuple(self.size(episode).values()), []).append(episode)
        return list(groups.values())
