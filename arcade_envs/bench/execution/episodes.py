"""Play a batch of episodes to the end."""

import traceback
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.agent import Policy
from arcade_envs.bench.execution.deadline import Deadline
from arcade_envs.bench.execution.digests import is_users
from arcade_envs.bench.execution.recording import Recording
from arcade_envs.bench.job import Job, episode_seeds
from arcade_envs.bench.outcomes import RECORD, FaultError, Outcome
from arcade_envs.game import Game, Output
from arcade_envs.minesweeper.analysis.boards import lay_boards
from arcade_envs.minesweeper.analysis.losses import grade_loss

_GRACE_SECONDS = 5.0  # added to a policy's first move, during which it may still be importing or starting


@dataclass
class Seat:
    """An entrant that is ready to play games of one size."""

    entrant: int
    policy: Policy
    template: Game
    size: dict[str, int]
    latest_episode: int = -1


def play(job: Job, seat: Seat, episodes: list[int], deadline: Deadline) -> np.ndarray:
    """One record for each episode. Raises FaultError if the policy fails in any of them."""
    game, out = _start(job, seat.template, episodes)
    grace, seat.latest_episode = _GRACE_SECONDS if seat.latest_episode < 0 else 0, episodes[-1]
    recording = job.record and Recording(job, seat.entrant, episodes, game)
    records = np.zeros(len(episodes), RECORD)
    numbers, running = np.array(episodes), np.arange(len(episodes))
    moves, seconds = 0, 0.0
    measured, grids_before = "is_success" if game.spec.metric == "win_rate" else "score", None
    while True:
        if (ended := out.terminated | out.truncated).any():
            finished = running[ended]
            records["moves"][finished], records["seconds"][finished] = moves, seconds
            records["score"][finished] = getattr(out.info, measured)[ended].astype(np.int64, casting="safe")
            records["outcome"][finished] = _outcomes(out, ended, grids_before)
            if recording:
                for slot, place in zip(finished, np.argwhere(ended), strict=True):
                    recording.finish(slot, game.select(place), records["outcome"][slot] == Outcome.WON)
            if ended.all():
                return records
            left = np.flatnonzero(~ended)  # finished games cost nothing from here on
            game, running, observations = game.select(left), running[left], out.observation[left]
        else:
            observations = out.observation
        moves += 1
        deadline.start(moves, deadline.limit + (grace if moves == 1 else 0))
        try:
            actions, elapsed = _ask(seat.policy, observations, numbers[running], game.num_actions, deadline)
        except FaultError:
            if recording and len(episodes) == 1:  # a larger batch is played again
                recording.finish(0, game, won=False)
            raise
        seconds += elapsed / len(running)
        if job.grade:
            grids_before = game.grids.reshape(-1, *game.shape).copy()
        out = _step(game, actions)
        if recording:
            recording.add(running, actions, out.reward)


def _start(job: Job, template: Game, episodes: list[int]) -> tuple[Any, Output]:
    game: Any = template.select(np.zeros(len(episodes), int))
    game.seed(seeds := episode_seeds(job.seed, episodes))
    if job.boards:
        return game, _step(game, lay_boards(game, list(map(job.board, episodes)), seeds))
    game.reset(np.ones(len(episodes), bool))
    out = game.new_output()
    game.observe(out)
    out.terminated[:] = out.truncated[:] = False
    return game, out


def _ask(
    policy: Policy, observations: np.ndarray, episodes: np.ndarray, num_actions: int, deadline: Deadline
) -> tuple[np.ndarray, float]:
    """The policy's checked actions, and the seconds that it took."""
    try:
        answer = policy(observations, episodes)
    except FaultError:
        raise
    except (Exception, SystemExit) as error:
        raise FaultError(Outcome.CRASHED, explain(error)) from None
    finally:
        late, elapsed = deadline.overdue, deadline.stop()
    if late:
        raise deadline.stall()
    try:
        return checks.actions(answer, len(observations), num_actions), elapsed
    except Exception as error:
        raise FaultError(Outcome.NONSENSE, str(error)) from None


def _step(game: Game, actions: np.ndarray) -> Output:
    out = game.new_output()  # new arrays, since a policy may keep the observations
    game.prepare(actions)
    game.step(actions, False, out)
    return out


def explain(error: BaseException) -> str:
    """The error, and the last line of the user's own code that it passed."""
    stack = traceback.extract_tb(error.__traceback__)
    frames = [frame for frame in stack if is_users(frame.filename) and not frame.filename.endswith(".pyx")]
    text = f"{type(error).__name__}: {error}".removesuffix(": ")
    if not frames:
        return text
    file, line, function, _ = frames[-1]
    return f"{text} ({function if file.startswith('<') else Path(file).name}, line {line})"


def _outcomes(out: Output, ended: np.ndarray, grids_before: np.ndarray | None) -> np.ndarray:
    outcomes = np.where(out.terminated[ended], Outcome.LOST, Outcome.TRUNCATED)
    if hasattr(out.info, "is_success"):
        outcomes[out.info.is_success[ended]] = Outcome.WON
    if grids_before is not None:
        lost = outcomes == Outcome.LOST
        outcomes[lost] = list(map(grade_loss, grids_before[ended][lost], out.info.mines[ended][lost]))
    return outcomes
