"""The process in which entrants run, so that whatever they do, the run survives it."""

import contextlib
import functools
import os
import pickle
import queue
import signal
import sys
import threading
import time
from collections.abc import Callable
from dataclasses import dataclass
from typing import IO, Any

import numpy as np
from numba.core import event

from arcade_envs._util import checks
from arcade_envs._util.words import printable
from arcade_envs.agent import Policy
from arcade_envs.bench.entrants import Program, describe, digests, explain
from arcade_envs.bench.execution.episodes import game_for, play
from arcade_envs.bench.execution.process import Briefing, Deadline
from arcade_envs.bench.outcomes import FaultError, Outcome
from arcade_envs.game import Game

PATIENCE = 900.0
"""Seconds allowed for loading an entrant, and for each compilation within a move."""
GRACE = 5.0
"""Seconds added to a policy's first move, during which it may still be importing or starting."""
_IDLE_SECONDS = 600  # a cluster's worker outlives a client that was killed, and this process should not


@dataclass
class Seat:
    """An entrant that is ready to play games of one size, against the clock."""

    policy: Policy
    template: Game
    size: dict[str, int]
    deadline: Deadline
    limit: float
    latest_episode: int = -1
    has_moved: bool = False

    def ask(self, observations: np.ndarray, episodes: np.ndarray, move: int) -> tuple[np.ndarray, float]:
        deadline = self.deadline
        deadline.start(move, self.limit + (0 if self.has_moved else GRACE))
        self.has_moved = True
        try:
            answer = self.policy(observations, episodes)
        except FaultError:
            raise
        except (Exception, SystemExit) as error:
            raise FaultError(Outcome.CRASHED, explain(error)) from None
        finally:
            late, elapsed = deadline.overdue, deadline.stop()
        if late:
            raise deadline.stall()
        try:
            return checks.actions(answer, len(observations), self.template.num_actions), elapsed
        except Exception as error:
            raise FaultError(Outcome.NONSENSE, str(error)) from None


class Worker:
    """The requests that a supervisor can make are the public methods."""

    def __init__(self, briefing: Briefing, deadline: Deadline) -> None:
        self.job, self.files, self.deadline = briefing.unpack(), briefing.files, deadline
        self.seats: dict[int, Seat] = {}

    def inspect(self, entrant: int) -> tuple[dict[str, str], str]:
        """Load an entrant for every size of board. Returns all digests so far, and its descriptions."""
        sizes = {tuple(self.job.size(episode).items()) for episode in range(len(self.job.boards) or 1)}
        policies = (self._seat(entrant, dict(size)).policy for size in sorted(sizes))
        descriptions = dict.fromkeys(map(self._description, policies))
        return self.files, printable("; ".join(descriptions))

    def play(self, entrant: int, episodes: list[int]) -> np.ndarray:
        seat, size = self.seats.get(entrant), self.job.size(episodes[0])
        # A policy may remember an episode by its number, so one that is played again needs a new policy.
        if seat is None or seat.size != size or episodes[0] <= seat.latest_episode:
            seat = self._seat(entrant, size)
        seat.latest_episode = episodes[-1]
        try:
            return play(self.job, entrant, seat.template, episodes, seat.ask)
        except FaultError:
            self._unseat(entrant)
            raise

    def _description(self, policy: Policy) -> str:
        """A policy sees what it asks for. Where the user has set another `obs_type`, the report says so."""
        is_as_set = self.job.given_kwargs.get("obs_type", policy.obs_type) == policy.obs_type
        return str(getattr(policy, "description", "" if is_as_set else f"sees {policy.obs_type}"))

    def _seat(self, index: int, size: dict[str, int]) -> Seat:
        self._unseat(index)
        entrant: Any = self.job.entrants[index]
        self.deadline.start(0, PATIENCE)
        try:
            policy = entrant.load(self.job.setup_for(size))
            template = game_for(self.job, policy, size)
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot load {describe(entrant)}: {explain(error)}") from None
        finally:
            self.deadline.stop()
        for file, digest in digests(entrant, policy).items():
            if self.files.setdefault(file, digest) != digest:
                raise ValueError(f"{file} changed during the run, or is not the same on every worker")
        is_reference = self.job.helped.get(index) == 0  # which the user did not enter, and set no limit for
        limit = PATIENCE if is_reference else self.deadline.limit
        self.seats[index] = Seat(policy, template, size, self.deadline, limit)
        return self.seats[index]

    def _unseat(self, entrant: int) -> None:
        seat: Any = self.seats.pop(entrant, None)
        if seat and isinstance(self.job.entrants[entrant], Program):
            seat.policy.close()


class _ExcuseCompiling(event.Listener):
    """Numba compiles at a function's first call, however late that is. It costs an entrant no time."""

    def __init__(self, deadline: Deadline) -> None:
        self.deadline, self.starts = deadline, list[float]()

    def on_start(self, _: Any) -> None:
        self.starts.append(time.perf_counter())
        self.deadline.postpone(PATIENCE)

    def on_end(self, _: Any) -> None:
        seconds = time.perf_counter() - self.starts.pop()
        self.deadline.postpone((0 if self.starts else seconds) - PATIENCE)  # compilations nest


def main() -> None:
    incoming, replies = _take_over_standard_streams()
    requests: queue.SimpleQueue[Any] = queue.SimpleQueue()
    threading.Thread(target=_listen, args=(incoming, requests), daemon=True).start()
    shared_path, briefing = requests.get()
    deadline = Deadline(shared_path, briefing.time_limit)
    with contextlib.suppress(OSError):  # Windows keeps an open file, until the supervisor removes it
        os.unlink(shared_path)  # noqa: PTH108
    event.register("numba:compiler_lock", _ExcuseCompiling(deadline))
    worker = functools.cache(lambda: Worker(briefing, deadline))  # so that its errors are answers too
    with contextlib.suppress(queue.Empty):
        while True:
            method, arguments = requests.get(timeout=_IDLE_SECONDS)
            pickle.dump(answer_of(lambda: getattr(worker(), method)(*arguments)), replies)  # noqa: B023
            replies.flush()
    _exit()


def answer_of(request: Callable[[], Any]) -> Any:
    """What it returns or raises. An error becomes one of a plain type, which the supervisor knows."""
    try:
        return request()
    except FaultError as fault:
        return fault
    except Exception as error:
        return ValueError(str(error) if isinstance(error, ValueError) else explain(error))


def _take_over_standard_streams() -> tuple[IO[bytes], IO[bytes]]:
    """Keep the supervisor's pipes private. What an entrant prints goes to standard error."""
    pipes = os.fdopen(os.dup(0), "rb"), os.fdopen(os.dup(1), "wb")
    os.dup2(os.open(os.devnull, os.O_RDONLY), 0)
    os.dup2(2, 1)
    sys.stdout = sys.stderr
    return pipes


def _listen(incoming: IO[bytes], requests: queue.SimpleQueue[Any]) -> None:
    """On a thread of its own, so that the supervisor's death is noticed in the middle of a move too."""
    try:
        while True:
            requests.put(pickle.load(incoming))
    finally:
        _exit()


def _exit() -> None:
    if sys.platform != "win32":
        os.killpg(os.getpid(), signal.SIGKILL)  # this process leads a group, with the programs it started
    os._exit(0)
