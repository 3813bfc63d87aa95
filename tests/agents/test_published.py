import numpy as np
import pytest

from arcade_envs.suite import SUITES
from arcade_envs.suite.curves import PUBLISHED, Curve

CURVES = [Curve.read(path) for path in PUBLISHED.iterdir()]


def scores(method, name):
    return [curve.last_score for curve in CURVES if (curve.method, curve.problem.name) == (method, name)]


def mean(method, name):
    return np.mean(scores(method, name))


@pytest.mark.parametrize("method", ["PPO", "PQN"])
def test_a_learner_has_five_whole_runs_of_each_hard_problem_and_three_of_each_easy_one(method):
    found = [
        (curve.problem.name, curve.seed) for curve in CURVES if curve.method == method and curve.finished
    ]
    seeds = {"hard": 5, "easy": 3}
    assert sorted(found) == sorted(
        (name, seed) for suite, count in seeds.items() for name in SUITES[suite] for seed in range(count)
    )


@pytest.mark.parametrize("name", ["logic", "odds", "expert", "targets"])
def test_a_hard_problem_needs_learning_and_leaves_room(name):
    best = max(mean("PPO", name), mean("PQN", name))
    assert best >= 1.5 * mean("simple", name) and 0.15 < best < 0.85


def test_eight_walls_are_too_few():
    assert mean("PPO", "targets-8") < 0.9 * mean("PPO", "targets")


@pytest.mark.parametrize("name", ["logic", "odds", "expert", "transfer"])
def test_ppo_beats_the_simple_method_on_minesweeper_with_every_seed(name):
    assert min(scores("PPO", name)) > mean("simple", name)
