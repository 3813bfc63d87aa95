"""Play a batch of episodes to the end."""

import traceback
from pathlib import Path
from typing import Any

import numpy as np

from arcade_envs import minesweeper
from arcade_envs._util import checks
from arcade_envs.agent import Policy
from arcade_envs.bench.boards import openings
from arcade_envs.bench.clock import Clock
from arcade_envs.bench.job import Job, episode_seeds
from arcade_envs.bench.outcomes import RECORD, FaultError, Outcome
from arcade_envs.bench.sources import is_users
from arcade_envs.game import Game, Output
from arcade_envs.minesweeper.codes import HIDDEN


def play(job: Job, template: Game, policy: Policy, episodes: list[int], clock: Clock) -> np.ndarray:
    """One record for each episode. Raises FaultError if the policy fails in any of them."""
    game, out = _start(job, template, episodes)
    records = np.zeros(len(episodes), RECORD)
    numbers, running = np.array(episodes), np.arange(len(episodes))
    moves, seconds = 0, 0.0
    grids_before = None
    while True:
        if (ended := out.terminated | out.truncated).any():
            finished = running[ended]
            records["moves"][finished], records["seconds"][finished] = moves, seconds
            records["score"][finished] = getattr(out.info, "is_success" if job.is_minesweeper else "score")[
                ended
            ]
            records["outcome"][finished] = _outcomes(out, ended, grids_before)
            if ended.all():
                return records
            left = np.flatnonzero(~ended)  # finished games cost nothing from here on
            game, running, observations = game.select(left), running[left], out.observation[left]
        else:
            observations = out.observation
        moves += 1
        actions, elapsed = _ask(policy, observations, numbers[running], game.num_actions, clock, moves)
        seconds += elapsed / len(running)
        if job.grade:
            grids_before = game.grids.reshape(-1, *game.shape).copy()
        out = _step(game, actions)


def _start(job: Job, template: Game, episodes: list[int]) -> tuple[Any, Output]:
    game: Any = template.select(np.zeros(len(episodes), int))
    seeds, everywhere = episode_seeds(job.seed, episodes), np.ones(len(episodes), bool)
    game.seed(seeds)
    if job.boards:
        game.reset(everywhere, board=np.stack([job.board(episode).ravel() for episode in episodes]))
        return game, _step(game, openings(game.clues, seeds))
    game.reset(everywhere)
    out = game.new_output()
    game.observe(out)
    out.terminated[:] = out.truncated[:] = False
    return game, out


def _step(game: Game, actions: np.ndarray) -> Output:
    out = game.new_output()  # new arrays, since a policy may keep the observations
    game.prepare(actions)
    game.step(actions, False, out)
    return out


def _ask(
    policy: Policy, observations: np.ndarray, episodes: np.ndarray, num_actions: int, clock: Clock, move: int
) -> tuple[np.ndarray, float]:
    """The policy's checked actions, and the seconds that it took."""
    clock.start(move)
    try:
        answer = policy(observations, episodes)
    except FaultError:
        raise
    except (Exception, SystemExit) as error:
        raise FaultError(Outcome.CRASHED, explain(error)) from None
    finally:
        elapsed = clock.stop()
    if elapsed > clock.limit:
        raise clock.stall()
    try:
        return checks.actions(answer, len(observations), num_actions), elapsed
    except Exception as error:
        raise FaultError(Outcome.NONSENSE, str(error)) from None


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
        lost, mines = outcomes == Outcome.LOST, int(out.info.mines[0])
        outcomes[lost] = [grade_loss(grid, mines) for grid in grids_before[ended][lost]]
    return outcomes


def grade_loss(grid: np.ndarray, mines: int) -> Outcome:
    """Whether the position in which a player hit a mine had a certainly safe cell."""
    try:
        chances = minesweeper.mine_probabilities(grid, mines)
    except minesweeper.TooTangledError:
        return Outcome.LOST
    return Outcome.BLUNDER if (chances[grid >= HIDDEN] == 0).any() else Outcome.FORCED_GUESS
