"""Let a language model play Minesweeper as text. No user's code runs, so threads do, with no worker."""

import contextlib
import json
import multiprocessing
import time
from collections.abc import Generator
from functools import partial
from multiprocessing.pool import ThreadPool
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs import text
from arcade_envs._util.files import replacing
from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.execution.chat import Chat
from arcade_envs.bench.execution.pool import Turn
from arcade_envs.bench.execution.recording import Recording
from arcade_envs.bench.job import Job, episode_seeds
from arcade_envs.bench.outcomes import TEXT_RECORD, Outcome, Played
from arcade_envs.minesweeper.analysis.contest import lay_boards

_TRANSCRIPT = {"format": "arcade-envs-transcript", "version": 1}
_GRADES = ("action", "grade", "risk", "safe_existed", "opening")


class TextPlayer:
    def __init__(self, job: Job, entrant: int, model: LLM) -> None:
        self.job, self.entrant, self.model = job, entrant, model
        self.chat = Chat(model.source, model.base_url, model.request, job.time_limit)
        self._make(0)  # which checks the arguments

    def play_all(self, episodes: np.ndarray) -> Generator[Turn, None, None]:
        """Each game as it ends. These threads, unlike an executor's, do not hold up Ctrl-C."""
        with contextlib.closing(self.chat), ThreadPool(self.model.parallel) as threads:
            games = threads.imap_unordered(self._play, episodes.tolist())
            with contextlib.suppress(StopIteration):
                while True:
                    with contextlib.suppress(multiprocessing.TimeoutError):
                        yield games.next(0.2), []  # Windows delivers no Ctrl-C during an endless wait

    def _make(self, episode: int) -> Any:
        arguments = {**self.job.given_kwargs, **self.job.size(episode), "obs_type": "grid"}
        return text.TextEnv(gym.make(self.job.setup.env_id, **arguments), **self.model.text_kwargs)

    def _play(self, episode: int) -> Played:
        job, env, seeds = self.job, self._make(episode), episode_seeds(self.job.seed, [episode])
        (prompt, info), terminated, truncated = env.reset(seed=int(seeds[0])), False, False
        if job.boards:
            row, col = divmod(lay_boards(env.game, [job.board(episode)], seeds)[0], env.game.shape[1])
            prompt, _, terminated, truncated, info = env.step(f"reveal {row} {col}")
        recording = Recording(job, self.entrant, [episode], env.game)
        turns, seconds = [], 0.0
        while not (terminated or truncated):
            started = time.perf_counter()
            reply, asked = self.chat(prompt), prompt
            seconds += time.perf_counter() - started
            prompt, reward, terminated, truncated, info = env.step(reply.text)
            turns.append({"prompt": asked, **reply._asdict(), **{key: info[key] for key in _GRADES}})
            if info["action"] >= 0:
                recording.add(np.array([0]), np.array([info["action"]]), reward)

        won, outcome = info["is_success"], _outcome(info, terminated, job.grade)
        recording.finish(0, env.game, won)
        heading = {"model": self.model.source, "episode": episode, "outcome": outcome.name.lower()}
        recording.write(0, won, ".json", partial(_save, {**_TRANSCRIPT, **heading, "turns": turns}))
        chances = [turn["grade"] == 1 for turn in turns if turn["safe_existed"] and not turn["opening"]]
        tokens = (sum(turn[key] for turn in turns) for key in ("prompt_tokens", "completion_tokens"))
        record = (
            won,
            len(turns),
            seconds,
            outcome,
            sum(chances),
            len(chances),
            info["illegal_moves"],
            *tokens,
            0,
            0,
        )
        return Played(self.entrant, [episode], np.array([record], TEXT_RECORD), {})


def _outcome(info: dict[str, Any], terminated: bool, grade: bool) -> Outcome:
    if info["is_success"]:
        return Outcome.WON
    if info["forfeited"]:
        return Outcome.FORFEITED
    if not terminated:
        return Outcome.TRUNCATED
    return (Outcome.BLUNDER if info["safe_existed"] else Outcome.FORCED_GUESS) if grade else Outcome.LOST


def _save(transcript: dict[str, Any], path: Path) -> None:
    with replacing(path) as draft:
        draft.write_text(json.dumps(transcript, indent=2))
