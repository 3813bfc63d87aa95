"""The process in which entrants run, so that whatever they do, the run survives it."""

import contextlib
import os
import pickle
import queue
import signal
import sys
import threading
import time
from typing import IO, Any

import gymnasium as gym
import numpy as np
from numba.core import event

from arcade_envs.bench.entrants import describe
from arcade_envs.bench.execution.deadline import PATIENCE, Deadline
from arcade_envs.bench.execution.digests import digests
from arcade_envs.bench.execution.episodes import Seat, explain, play
from arcade_envs.bench.execution.process import Briefing
from arcade_envs.bench.outcomes import FaultError, printable
from arcade_envs.loading import arguments_for
from arcade_envs.minesweeper.analysis.solvers import ProgramPolicy

_IDLE_SECONDS = 600  # a cluster's worker outlives a client that was killed, and this process should not


class Worker:
    """The requests that a supervisor can make are the public methods."""

    def __init__(self, briefing: Briefing, deadline: Deadline) -> None:
        self.job, self.files, self.deadline = briefing.unpack(), briefing.files, deadline
        self.seats: dict[int, Seat] = {}

    def inspect(self, entrant: int) -> tuple[dict[str, str], str]:
        """Load an entrant for every size of board. Returns all digests so far, and its description."""
        sizes = {tuple(self.job.size(episode).items()) for episode in range(len(self.job.boards) or 1)}
        for size in sorted(sizes):
            self._seat(entrant, dict(size))
        return self.files, printable(str(getattr(self.seats[entrant].policy, "description", "")))

    def play(self, entrant: int, episodes: list[int]) -> np.ndarray:
        seat, size = self.seats.get(entrant), self.job.size(episodes[0])
        # A policy may remember an episode by its number, so one that is played again needs a new policy.
        if seat is None or seat.size != size or episodes[0] <= seat.latest_episode:
            seat = self._seat(entrant, size)
        try:
            return play(self.job, seat, episodes, self.deadline)
        except FaultError:
            self._unseat(entrant)
            raise

    def _seat(self, index: int, size: dict[str, int]) -> Seat:
        self._unseat(index)
        job = self.job
        entrant: Any = job.entrants[index]
        self.deadline.start(0, PATIENCE)
        try:
            policy = entrant.load(job.agent_setup(size))
            arguments = arguments_for(policy, job.setup.env_id, job.given_kwargs | size)
            envs: Any = gym.make_vec(job.setup.env_id, **arguments)
        except (Exception, SystemExit) as error:
            raise ValueError(f"cannot load {describe(entrant)}: {explain(error)}") from None
        finally:
            self.deadline.stop()
        for file, digest in digests(entrant, getattr(policy, "files", ())).items():
            if self.files.setdefault(file, digest) != digest:
                raise ValueError(f"{file} changed during the run, or is not the same on every worker")
        self.seats[index] = Seat(index, policy, envs.game, size)
        return self.seats[index]

    def _unseat(self, entrant: int) -> None:
        if (seat := self.seats.pop(entrant, None)) and isinstance(seat.policy, ProgramPolicy):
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
    worker = None
    with contextlib.suppress(queue.Empty):
        while True:
            method, arguments = requests.get(timeout=_IDLE_SECONDS)
            try:
                worker = worker or Worker(briefing, deadline)
                answer = getattr(worker, method)(*arguments)
            except FaultError as fault:
                answer = fault
            except Exception as error:  # as a plain type, which the supervisor is sure to know
                answer = ValueError(str(error) if isinstance(error, ValueError) else explain(error))
            pickle.dump(answer, replies)
            replies.flush()
    _exit()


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
