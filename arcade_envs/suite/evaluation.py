"""One point of a learning curve: the score on a problem's test games."""

import random
import sys
import tempfile
from collections.abc import Callable, Iterator
from contextlib import ExitStack, contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs._util import checks
from arcade_envs._util.files import AnyPath, check_writable
from arcade_envs.agent import Setup
from arcade_envs.bench import Agent, bench, play_here
from arcade_envs.suite.curves import Curve, checked_method, checked_seed, checked_steps
from arcade_envs.suite.problems import PROBLEMS, TEST_SEED, Problem


def evaluate(
    problem: str | Problem, agent: Any, *, method: str, seed: int, steps: int, folder: AnyPath
) -> float:
    """Play the test games, store the point in `folder`, and return the win rate or the mean score.

    `agent` is a function from a batch of observations to actions, a policy, or anything that `bench` takes.
    `seed` and `steps` say which training run it comes from, and how many steps its games have taken.
    """
    if not isinstance(problem, Problem):
        problem = PROBLEMS[checks.one_of("problem", problem, PROBLEMS)]
    if problem not in PROBLEMS.values():
        raise ValueError(
            f"the problem {problem.name} differs from the suite's, so its scores would not compare"
        )
    steps, folder = checked_steps(_plain(steps), problem), Path(folder).expanduser()
    curve = Curve.in_folder(folder, problem, checked_method(method), checked_seed(_plain(seed)))
    folder.mkdir(parents=True, exist_ok=True)
    check_writable(curve.path)
    with _random_state_kept():
        score = score_of(problem, agent)
    curve.add(steps, score)
    return score


def score_of(problem: Problem, agent: Any) -> float:
    rules = Setup.of(problem.env_id, **problem.test_kwargs).env_kwargs
    if isinstance(agent, type):  # a class of policies, such as `aim`
        agent = Agent(agent)
    if not callable(agent):
        return _score_in_a_worker(problem, agent, rules)
    policy = agent
    if not hasattr(agent, "obs_type"):
        one: Any = gym.make_vec(problem.env_id, **rules)
        policy = _Function(agent, rules["obs_type"], int(one.single_action_space.n))
    return float(play_here(policy, problem.env_id, problem.test_kwargs, problem.episodes, TEST_SEED).mean())


def _score_in_a_worker(problem: Problem, entrant: Any, rules: dict[str, Any]) -> float:
    """Every rule is given, so that those which a run has recorded count for nothing."""
    with tempfile.TemporaryDirectory() as own:  # several seeds may evaluate the same name at once
        (result,) = bench(
            problem.env_id,
            [entrant],
            episodes=problem.episodes,
            seed=TEST_SEED,
            env_kwargs=rules,
            workers=1,
            checkpoint_dir=own,
            progress=False,
        ).results
    for episode, cause in result.failures.items():
        raise ValueError(f"{result.agent} failed in test game {episode}, so nothing is stored: {cause}")
    return result.mean


@dataclass
class _Function:
    """A plain function as a policy. Batches are filled up to a power of two, as JAX compiles each size."""

    function: Callable[[np.ndarray], Any]
    obs_type: str
    num_actions: int

    def __call__(self, observations: np.ndarray, episodes: np.ndarray) -> np.ndarray:
        count = len(observations)
        size = 1 << (count - 1).bit_length()
        actions = self.function(observations if size == count else observations[np.arange(size) % count])
        if isinstance(actions, tuple):  # as from Stable-Baselines3's `predict`
            raise ValueError("the agent must return its actions alone, not a tuple")
        return checks.actions(_plain(actions), size, self.num_actions)[:count]


def _plain(value: Any) -> Any:
    """Python's numbers for those of NumPy, Torch or JAX, on whatever device."""
    return value.tolist() if hasattr(value, "tolist") else value


@contextmanager
def _random_state_kept() -> Iterator[None]:
    """An agent that samples its actions must not change the training that goes on afterwards."""
    with ExitStack() as stack:
        stack.callback(random.setstate, random.getstate())
        stack.callback(np.random.set_state, np.random.get_state())  # noqa: NPY002
        if torch := sys.modules.get("torch"):
            stack.enter_context(
                torch.random.fork_rng(range(torch.cuda.device_count() * torch.cuda.is_initialized()))
            )
        yield
