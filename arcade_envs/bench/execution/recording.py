"""The replays of a batch of episodes."""

import dataclasses
import functools
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from arcade_envs.bench.execution.progress import warn
from arcade_envs.bench.job import Job
from arcade_envs.bench.outcomes import distinct
from arcade_envs.game import Game
from arcade_envs.replay import SUFFIX, Replay, save_replay
from arcade_envs.replay.record import snapshot_of

_warn_once = functools.cache(warn)


class Recording:
    """Of the games in a batch, from their present state on. A `slot` is a game's place in that state."""

    def __init__(self, job: Job, entrant: int, episodes: list[int], game: Game) -> None:
        self.job, self.player, self.episodes = job, job.names[entrant], episodes
        # In lower case, since some file systems know no other.
        self.stem = distinct(re.sub(r"\W+", "_", name.lower())[-60:].strip("_") for name in job.names)[
            entrant
        ]
        self.start = game.select(np.arange(len(episodes)))
        self.actions: list[list[int]] = [[] for _ in episodes]
        self.rewards = np.zeros(len(episodes))

    def add(self, slots: np.ndarray, actions: np.ndarray, rewards: np.ndarray) -> None:
        self.rewards[slots] += rewards
        for slot, action in zip(slots.tolist(), actions.tolist(), strict=True):
            self.actions[slot].append(action)

    def finish(self, slot: int, end: Game, won: bool) -> None:
        """`end` is this game as a batch of one."""

        def save(path: Path) -> None:
            start = Replay.starting(self.job.setup.env_id, self.start.select(np.array([slot])), self.player)
            actions, total = self.actions[slot], float(self.rewards[slot])
            save_replay(
                dataclasses.replace(start, actions=actions, end=snapshot_of(end), total_reward=total), path
            )

        self.write(slot, won, SUFFIX, save)

    def write(self, slot: int, won: bool, suffix: str, save: Callable[[Path], object]) -> None:
        job = self.job
        if job.record and not (won and job.only_losses):
            episode = str(self.episodes[slot]).zfill(len(str(job.episodes - 1)))
            try:
                job.record.mkdir(parents=True, exist_ok=True)  # this may be another machine
                save(job.record / f"{self.stem}-seed{job.seed}-{episode}{suffix}")
            except (OSError, ValueError) as error:  # the results matter more
                _warn_once(f"Cannot record in {job.record}: {getattr(error, 'strerror', None) or error}")
