"""Everything that decides the results of a run, and its division into chunks."""

import hashlib
import itertools
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any, NamedTuple

import gymnasium as gym
import numpy as np

import arcade_envs
from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath
from arcade_envs._util.words import printable
from arcade_envs.agent import Setup
from arcade_envs.bench.entrants import LLM, Agent, Entrant, Program, Solver, as_entrant, describe, entry_of
from arcade_envs.bench.parts import Contest, contest_of
from arcade_envs.loading.conditions import as_json, make_setup, recorded_settings
from arcade_envs.random import derive_seed, number
from arcade_envs.registry import game_spec

DEFAULT_EPISODES = 1000
MAX_EPISODES = 10**8
DEFAULT_TIME_LIMIT, LLM_TIME_LIMIT = 30.0, 600.0

# What a seed is derived for. Large, so that a training script's small purposes give other seeds.
_GAMES, _AGENTS = 0xBE00, 0xBE01
_SOLVER_CHUNK = 32
_MAX_NUMBERS_IN_BATCH = 2**26
_EACH_ENTRANTS_OWN = ("obs_type", "frame_stack")


def episode_seed(seed: int, episode: int) -> int:
    """The seed with which `env.reset` starts this episode of a run with this `seed`."""
    episode = checks.whole_number("episode", episode, 0, 2**63)
    return int(episode_seeds(checks.seed(seed), [episode])[0])


def episode_seeds(seed: int, episodes: Sequence[int]) -> np.ndarray:
    return number(np.uint64(derive_seed(seed, _GAMES)), np.array(episodes, np.uint64))


def agent_setup(env_id: str, env_kwargs: Mapping[str, Any], seed: int = 0) -> Setup:
    """What an agent is told in a run with this `seed`."""
    return make_setup(env_id, derive_seed(checks.seed(seed), _AGENTS), env_kwargs)


def largest_batch(game: Any) -> int:
    """The number of games whose observations fit in memory with ease."""
    return max(1, _MAX_NUMBERS_IN_BATCH // math.prod(game.observation.shape))


class Chunk(NamedTuple):
    """The unit of work that is sent out and saved. The episodes of a batch are played side by side."""

    entrant: int
    batches: list[list[int]]


@dataclass
class Job:
    setup: Setup
    given_kwargs: dict[str, Any]
    """The arguments as the user gave them. Some, such as `max_episode_steps`, are not in the setup."""
    episodes: int
    seed: int
    boards: list[np.ndarray] = field(default_factory=list)
    grade: bool = False
    time_limit: float = math.inf
    record: Path | None = None
    """The folder for replays."""
    only_losses: bool = False
    entrants: list[Entrant] = field(default_factory=list)
    """The user's, and after them those that play only to measure the gaps."""
    names: list[str] = field(default_factory=list)
    helped: dict[int, int] = field(default_factory=dict)
    """For each of the latter, how many of its skills the reference takes over. It has 0 itself."""
    ladders: dict[int, list[int]] = field(default_factory=dict)
    """For an entrant with a gap: itself, itself with ever more help, and the reference."""

    @property
    def contest(self) -> Contest:
        return contest_of(self.setup.env_id)

    @property
    def contenders(self) -> range:
        """The numbers of the user's entrants."""
        return range(len(self.entrants) - len(self.helped))

    def board(self, episode: int) -> np.ndarray:
        return self.boards[episode % len(self.boards)]

    def size(self, episode: int) -> dict[str, int]:
        """The arguments that this episode's board decides."""
        return self.contest.size_of(self.board(episode)) if self.boards else {}

    def setup_for(self, size: dict[str, int]) -> Setup:
        return Setup(self.setup.env_id, self.setup.env_kwargs | size, self.setup.seed)

    def settings(self, board_names: list[str]) -> dict[str, Any]:
        """As a report holds them."""
        given, arguments = self.given_kwargs, as_json(self.setup.env_kwargs)
        arguments |= as_json({key: given[key] for key in given if key not in arguments})
        unused = {*_EACH_ENTRANTS_OWN, *(self.contest.DECIDED_BY_BOARDS if self.boards else ())} - {*given}
        return {
            "arcade_envs": arcade_envs.__version__,
            "env_id": self.setup.env_id,
            "env_kwargs": {key: value for key, value in arguments.items() if key not in unused},
            "episodes": self.episodes,
            "seed": self.seed,
            "grade": self.grade,
            "time_limit": self.time_limit,
            "entrants": [entry_of(self.entrants[entrant]) for entrant in self.contenders],
            "boards": [
                {"source": name, **self.size(index), "sha256": hashlib.sha256(board.tobytes()).hexdigest()}
                for index, (name, board) in enumerate(zip(board_names, self.boards, strict=True))
            ],
        }

    def add_ladders(self) -> None:
        """Let each entrant play again, with the reference taking over one more skill each time."""
        reference, skills = Agent(str(game_spec(self.setup.env_id).reference)), self.contest.SKILLS
        unnamed = [replace(each, name=None) for each in self.entrants]
        references = [index for index, each in enumerate(unnamed) if each == reference]
        # A language model has no ladder, which would multiply its requests.
        climbers = [index for index, each in enumerate(self.entrants) if not isinstance(each, LLM)]
        if climbers and not references:
            references.append(self._add_helped(reference, describe(reference), 0))
        for index in climbers:
            self.ladders[index] = ladder = [index]
            for count, skill in enumerate(skills[:-1], 1):
                name = f"{self.names[index]}, helped with {skill}"
                is_no_help = index in references or (count == 1 and self.boards)
                ladder.append(index if is_no_help else self._add_helped(self.entrants[index], name, count))
            ladder.append(references[0])

    def chunks(self, waiting: Sequence[np.ndarray], batch_size: int, workers: int) -> Iterator[Chunk]:
        """The `waiting` episodes. The user's entrants come first, and take turns."""
        largest = self.contest.size_of(max(self.boards, key=np.size)) if self.boards else {}
        envs: Any = gym.make_vec(self.setup.env_id, **self.setup_for(largest).env_kwargs, backend="numpy")
        batch_size = min(batch_size, largest_batch(envs.game))
        for group in (self.contenders, self.helped):
            each = [self._chunks_of(entrant, waiting[entrant], batch_size, workers) for entrant in group]
            yield from filter(None, itertools.chain.from_iterable(itertools.zip_longest(*each)))

    def chunk(self, entrant: int, episodes: list[int]) -> Chunk:
        if isinstance(self.entrants[entrant], Solver | Program):
            return Chunk(entrant, [[episode] for group in self._by_size(episodes) for episode in group])
        return Chunk(entrant, self._by_size(episodes) if self.boards else [episodes])

    def _add_helped(self, entrant: Entrant, name: str, skills: int) -> int:
        index = len(self.entrants)
        self.entrants.append(entrant)
        self.names.append(name)
        self.helped[index] = skills
        return index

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


def make_job(
    env_id: str,
    entrants: Any,
    episodes: int | None,
    seed: int,
    env_kwargs: Mapping[str, Any],
    boards: list[np.ndarray],
    grade: bool,
    time_limit: float | None,
    record: AnyPath | None,
    only_losses: bool,
) -> Job:
    """Check the arguments of `bench`, and fill in their defaults."""
    entrants = [as_entrant(each) for each in (entrants if isinstance(entrants, list | tuple) else [entrants])]
    if not entrants:
        raise ValueError("there is no entrant: give an agent, a solver, a program or a language model")
    if grade or any(isinstance(entrant, Solver | Program) for entrant in entrants):
        contest_of(env_id, "grading" if grade else "solvers")
    if episodes is None:
        episodes = len(boards) or DEFAULT_EPISODES
    if time_limit is None:
        time_limit = LLM_TIME_LIMIT if any(isinstance(each, LLM) for each in entrants) else DEFAULT_TIME_LIMIT
    if only_losses and record is None:
        raise ValueError("only_losses chooses what is recorded, so it needs a folder to record in")
    fixed = contest_of(env_id).DECIDED_BY_BOARDS if boards else ()
    env_kwargs = game_arguments(env_id, env_kwargs, entrants, fixed)
    job = Job(
        agent_setup(env_id, env_kwargs, seed),
        env_kwargs,
        checks.whole_number("episodes", episodes, 1, MAX_EPISODES),
        checks.seed(seed),
        boards,
        bool(grade),
        checks.real_number("time_limit", time_limit, 0.001, math.inf),
        None if record is None else Path(record).expanduser().absolute(),
        bool(only_losses),
        entrants,
        distinct(printable(entrant.name or describe(entrant)) for entrant in entrants),
    )
    if grade:
        job.add_ladders()
    return job


def game_arguments(
    env_id: str, given: Mapping[str, Any], entrants: Sequence[Entrant], fixed: tuple[str, ...] = ()
) -> dict[str, Any]:
    """The given ones, over the rules that a training run among the entrants has recorded."""
    if "seed" in given:
        raise ValueError("the seed is an argument of its own, not one of the environment")
    if clashes := [key for key in fixed if key in given]:
        raise ValueError(f"{clashes[0]} cannot be set with given boards, which are played as they are")
    sources = [each.source for each in entrants if isinstance(each, Agent) and not callable(each.source)]
    return recorded_settings(sources, env_id, [*given, *fixed]) | dict(given)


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
