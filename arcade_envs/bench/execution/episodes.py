"""Play a batch of episodes to the end."""

import traceback
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs._util import checks
from arcade_envs.agent import Policy
from arcade_envs.bench.execution.deadline import Deadline
from arcade_envs.bench.execution.digests import is_users
from arcade_envs.bench.job import Job, episode_seeds
from arcade_envs.bench.minesweeper.boards import lay_boards
from arcade_envs.bench.minesweeper.grading import grade_loss
from arcade_envs.bench.outcomes import RECORD, FaultError, Outcome
from arcade_envs.game import Game, Output


def play(
    job: Job, template: Game, policy: Policy, episodes: list[int], deadline: Deadline, grace: float
) -> np.ndarray:
    """One record for each episode. Raises FaultError if the policy fails in any of them."""
    game, out = _start(job, template, episodes)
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
            if ended.all():
                return records
            left = np.flatnonzero(~ended)  # finished games cost nothing from here on
            game, running, observations = game.select(left), running[left], out.observation[left]
        else:
            observations = out.observation
        moves += 1
        deadline.start(moves, limit := deadline.limit + (grace if moves == 1 else 0))
        try:
            answer = policy(observations, numbers[running])
        except FaultError:
            raise
        except (Exception, SystemExit) as error:
            raise FaultError(Outcome.CRASHED, explain(error)) from None
        finally:
            elapsed = deadline.stop()
        if elapsed > limit:
            raise deadline.stall()
        seconds += elapsed / len(running)
        if job.grade:
            grids_before = game.grids.reshape(-1, *game.shape).copy()
        out = _step(game, answer)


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


def _step(game: Game, answer: Any) -> Output:
    try:
        actions = checks.actions(answer, game.num_slots, game.num_actions)
    except Exception as error:
        raise FaultError(Outcome.NONSENSE, str(error)) from None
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
