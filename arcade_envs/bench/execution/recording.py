"""The replays of `--record`: those of a batch of episodes, and the folder that holds a run's."""

import dataclasses
import re
from collections.abc import Callable
from pathlib import Path

import numpy as np

from arcade_envs._util.files import DRAFT_PREFIX, writable_folder
from arcade_envs.bench.execution.tally import Tally, warn
from arcade_envs.bench.job import Job, distinct
from arcade_envs.bench.outcomes import Outcome
from arcade_envs.game import Game
from arcade_envs.replay import SUFFIX, Replay, save_replay
from arcade_envs.replay.record import snapshot_of

_MARK = ".unfinished-run"
_GAME_FILE = re.compile(rf"(?P<stem>.*)-seed\d+-(?P<episode>\d+)({re.escape(SUFFIX)}|\.json)")
_have_failed: set[Path] = set()


class ReplayFolder:
    """It holds the games of one report. Until that is done, a hidden file tells which `run` may go on in it.

    Without `job.record`, it does nothing. An `adopted` folder is of a run that an earlier release began.
    """

    def __init__(self, job: Job, run: str, adopted: bool) -> None:
        self.job, self.run, self.folder = job, run, job.record
        if not self.folder:
            return
        if not writable_folder(self.folder):
            raise PermissionError(f"cannot write replays in {self.folder}")
        mark = self.folder / _MARK
        is_ours = mark.read_bytes() == run.encode() if mark.exists() else adopted
        games = (
            path for path in self.folder.iterdir() if path.suffix == SUFFIX or _GAME_FILE.fullmatch(path.name)
        )
        if not is_ours and any(path.is_file() for path in games):
            raise FileExistsError(f"{self.folder} holds the games of another run: record in a new folder")

    def claim(self) -> None:
        if self.folder:
            (self.folder / _MARK).write_text(self.run)

    def keep_only_those_of(self, tally: Tally) -> None:
        """Remove the games that do not count: those that are to be played again, or whose entrant is out."""
        if not self.folder:
            return
        outcomes = {
            stem: records["outcome"] for stem, records in zip(_stems(self.job), tally.records, strict=True)
        }
        for path in self.folder.glob(f"{DRAFT_PREFIX}*"):  # of a worker that was ended as it wrote
            path.unlink(missing_ok=True)
        for path in filter(Path.is_file, list(self.folder.iterdir())):
            if (game := _GAME_FILE.fullmatch(path.name)) and game["stem"] in outcomes:
                episode = int(game["episode"])
                if episode < self.job.episodes and outcomes[game["stem"]][episode] == Outcome.UNPLAYED:
                    path.unlink()

    def release(self) -> None:
        if self.folder:
            (self.folder / _MARK).unlink(missing_ok=True)


def _stems(job: Job) -> list[str]:
    """How each entrant's files begin. In lower case, since some file systems know no other."""
    return distinct(re.sub(r"\W+", "_", name.lower())[-60:].strip("_") for name in job.names)


class Recording:
    """Of the games in a batch, from their present state on. A `slot` is a game's place in that state."""

    def __init__(self, job: Job, entrant: int, episodes: list[int], game: Game) -> None:
        self.job, self.player, self.episodes = job, job.names[entrant], episodes
        self.stem = _stems(job)[entrant]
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
                if job.record not in _have_failed:
                    warn(f"Cannot record in {job.record}: {error}")
                _have_failed.add(job.record)
