"""Let a language model play Minesweeper as text. No user's code runs, so threads do, with no worker."""

import json
import time
from collections.abc import Generator
from contextlib import closing
from functools import partial
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs._util.files import replacing
from arcade_envs.bench.entrants import LLM
from arcade_envs.bench.execution.chat import Chat
from arcade_envs.bench.execution.pool import Turn
from arcade_envs.bench.execution.recording import Recording
from arcade_envs.bench.job import Job, episode_seeds
from arcade_envs.bench.outcomes import TEXT_RECORD, Outcome, Played
from arcade_envs.minesweeper.analysis.contest import lay_boards
from arcade_envs.text.answers import ILLEGAL, SAFE
from arcade_envs.text.env import TextEnv

_TRANSCRIPT = {"format": "arcade-envs-transcript", "version": 2}
_GRADES = ("action", "grade", "risk", "safe_existed", "opening")


class TextPlayer:
    def __init__(self, job: Job, entrant: int, model: LLM) -> None:
        self.job, self.entrant, self.model = job, entrant, model
        self.chat = Chat(model.source, model.base_url, model.request, job.time_limit)
        self._make(0)  # which checks the arguments

    def play_all(self, episodes: np.ndarray) -> Generator[Turn, None, None]:
        with closing(self.chat.side_by_side(self._play, episodes.tolist(), self.model.parallel)) as games:
            yield from ((game, []) for game in games)

    def _make(self, episode: int) -> Any:
        arguments = {**self.job.given_kwargs, **self.job.size(episode), "obs_type": "grid"}
        return TextEnv(gym.make(self.job.setup.env_id, **arguments), **self.model.text_kwargs)

    def _play(self, episode: int) -> Played:
        job, env, seeds = self.job, self._make(episode), episode_seeds(self.job.seed, [episode])
        (prompt, info), terminated, truncated = env.reset(seed=int(seeds[0])), False, False
        if job.boards:
            row, col = divmod(lay_boards(env.game, [job.board(episode)], seeds)[0], env.game.shape[1])
            prompt, _, terminated, truncated, info = env.step(f"reveal {row} {col}")
        recording = Recording(job, self.entrant, [episode], env.game)
        turns, seconds, unanswered = [], 0.0, 0
        while not (terminated or truncated) and unanswered < env.max_illegal:
            started = time.perf_counter()
            reply = self.chat(prompt)
            seconds += time.perf_counter() - started
            turns.append({"prompt": prompt, **reply._asdict(), **dict.fromkeys(_GRADES)})
            if reply.ending != "answered":  # that is no move, so the same prompt is sent again
                unanswered += 1
                continue
            prompt, reward, terminated, truncated, info = env.step(reply.text)
            turns[-1] |= {key: info[key] for key in _GRADES}
            if info["action"] >= 0:
                recording.add(np.array([0]), np.array([info["action"]]), reward)

        won = info["is_success"]
        outcome = _outcome(info, terminated, job.grade) if terminated or truncated else Outcome.UNANSWERED
        recording.finish(0, env.game, won)
        heading = {"model": self.model.source, "episode": episode, "outcome": outcome.name.lower()}
        recording.write(0, won, ".json", partial(_save, {**_TRANSCRIPT, **heading, "turns": turns}))
        return Played(self.entrant, [episode], record_of(turns, seconds, outcome), {})


def record_of(turns: list[dict[str, Any]], seconds: float, outcome: Outcome) -> np.ndarray:
    """What a report keeps of one episode. A turn that was not answered has no grade."""
    grades, endings = ([turn[key] for turn in turns] for key in ("grade", "ending"))
    chances = [turn["grade"] for turn in turns if turn["safe_existed"] and not turn["opening"]]
    figures = {
        "score": outcome == Outcome.WON,
        "moves": len(turns),
        "seconds": seconds,
        "outcome": outcome,
        "safe_moves": chances.count(SAFE),
        "safe_chances": len(chances),
        "illegal_moves": grades.count(ILLEGAL),
        "cut_replies": endings.count("cut"),
        "refusals": endings.count("refused"),
        **{key: sum(turn[key] for turn in turns) for key in ("prompt_tokens", "completion_tokens")},
    }
    return np.array([tuple(figures[name] for name in TEXT_RECORD.names or ())], TEXT_RECORD)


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
