import json
import random
from concurrent.futures import ThreadPoolExecutor

import gymnasium as gym
import numpy as np
import pytest

from arcade_envs.agent import Setup
from arcade_envs.bench import Agent, Solver, agent_setup, bench, episode_seed
from arcade_envs.breakout.players import follow
from arcade_envs.suite import PROBLEMS, evaluate
from arcade_envs.suite.curves import Curve
from arcade_envs.suite.problems import TEST_SEED


def chase(observations):
    """Towards the ball, from the centred observation."""
    return np.where(observations[:, 1] > 0, 2, 3)


def first_hidden(observations):
    return observations[:, 9].reshape(len(observations), -1).argmax(axis=1)


def stand_still(observations):
    return np.zeros(len(observations), int)


def point(folder, agent=stand_still, problem="breakout", method="m", seed=0, steps=10):
    return evaluate(problem, agent, method=method, seed=seed, steps=steps, folder=folder)


def only_curve(folder):
    (path,) = folder.iterdir()
    return Curve.read(path)


@pytest.mark.parametrize("problem", PROBLEMS.values(), ids=PROBLEMS)
def test_the_scores_that_count_as_0_and_1_are_those_of_the_test_games(problem, tmp_path):
    setup = agent_setup(problem.env_id, problem.test_kwargs, TEST_SEED)
    for steps, player in enumerate(["random", problem.player]):
        point(tmp_path, Agent(player).load(setup), problem, steps=steps)
    assert only_curve(tmp_path).course()[1].tolist() == [0, 1]


@pytest.mark.parametrize("name", ["beginner", "beginner-200", "transfer", "walls-200"])
def test_training_never_draws_a_test_task(name):
    problem = PROBLEMS[name]
    train, test = (
        Setup.of(problem.env_id, **each).env_kwargs for each in (problem.train_kwargs, problem.test_kwargs)
    )
    assert train["start_task"] + (train["num_tasks"] or 2**52) <= test["start_task"]


def test_a_function_gets_the_score_that_it_gets_through_gymnasium(tmp_path):
    problem, sizes = PROBLEMS["breakout"], set()
    envs = gym.make_vec(problem.env_id, problem.episodes, autoreset_mode="Disabled", **problem.test_kwargs)
    observations, _ = envs.reset(seed=[episode_seed(TEST_SEED, n) for n in range(problem.episodes)])
    for _ in range(108_000 // 4):
        observations, *_, info = envs.step(chase(observations))

    def watched(observations):
        sizes.add(len(observations))
        return chase(observations).tolist()

    assert point(tmp_path, watched) == info["score"].mean() > 10 * problem.random
    assert sizes <= {2**power for power in range(9)}
    assert only_curve(tmp_path).last_score == problem.normalise(info["score"].mean())


def test_an_entrant_of_bench_gets_the_score_that_bench_gives_it(tmp_path):
    problem = PROBLEMS["walls-200"]
    arguments = {"episodes": problem.episodes, "seed": TEST_SEED, "env_kwargs": problem.test_kwargs}
    (result,) = bench(problem.env_id, "follow", workers=1, progress=False, **arguments).results
    assert point(tmp_path, follow, problem) == result.mean


def test_an_entrant_that_fails_stores_nothing(tmp_path):
    with pytest.raises(ValueError, match=r"failed in test game 0.*ZeroDivisionError"):
        point(tmp_path, Solver(lambda grid, mines: 1 / 0), "beginner")
    assert not list(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("change", "message"),
    [
        ({"steps": PROBLEMS["breakout"].steps + 1}, "within the budget of breakout"),
        ({"steps": 1.5}, "steps"),
        ({"seed": -1}, "seed"),
        ({"method": " "}, "method"),
        ({"problem": "pong"}, "one of 'beginner'"),
        ({"agent": lambda observations: (stand_still(observations), None)}, "not a tuple"),
        ({"agent": lambda observations: 0}, "shape"),
        ({"agent": lambda observations: stand_still(observations) + 4}, "from 0 to 3"),
    ],
)
def test_bad_input_is_refused_and_stores_nothing(change, message, tmp_path):
    with pytest.raises(ValueError, match=message):
        point(tmp_path, **change)
    assert not list(tmp_path.iterdir())


def test_an_agent_that_samples_leaves_the_callers_random_state_alone(tmp_path):
    torch = pytest.importorskip("torch")

    def draws():
        return random.random(), np.random.rand(), torch.rand(1).item()  # noqa: NPY002

    def sample(observations):
        draws()
        return torch.randint(4, (len(observations),))

    following = []
    for evaluates in (False, True):
        random.seed(1), np.random.seed(1), torch.manual_seed(1)  # noqa: NPY002
        if evaluates:
            point(tmp_path, sample)
        following.append(draws())
    assert following[0] == following[1]


def test_seeds_and_methods_share_a_folder_whatever_their_names(tmp_path):
    runs = [(method, seed) for method in ("PPO", "ppo", "../日本/") for seed in (0, 1)]
    with ThreadPoolExecutor(len(runs)) as pool:
        list(pool.map(lambda run: point(tmp_path, first_hidden, "beginner", *run), runs))
    assert sorted((curve.method, curve.seed) for curve in map(Curve.read, tmp_path.iterdir())) == sorted(runs)


def test_a_run_that_starts_again_sets_the_earlier_ones_later_points_aside(tmp_path, monkeypatch):
    for steps in (30, 10, 20):
        point(tmp_path, steps=np.int64(steps))
    assert only_curve(tmp_path).course()[0].tolist() == [10, 20, 30]
    monkeypatch.setattr("arcade_envs.suite.curves._THIS_RUN", "resumed")
    point(tmp_path, steps=15)
    curve = only_curve(tmp_path)
    assert curve.course()[0].tolist() == [10, 15]
    assert [each["steps"] for each in json.loads(curve.path.read_text())["points"]] == [30, 10, 20, 15]


def test_a_damaged_file_is_not_overwritten(tmp_path):
    point(tmp_path)
    path = only_curve(tmp_path).path
    path.write_text("{")
    with pytest.raises(ValueError, match=path.name):
        point(tmp_path, steps=20)
    assert path.read_text() == "{"
