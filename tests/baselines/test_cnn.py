"""The recipe `cnn`: its network against the exact solver, and its player."""

import pytest
from support import MINESWEEPER

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
import torch

from arcade_envs.agent import Setup
from arcade_envs.baselines import load
from arcade_envs.minesweeper import mine_probabilities
from arcade_envs.minesweeper.recipes.cnn import FlaggingPlayer, Teacher
from arcade_envs.minesweeper.recipes.frontier import Frontier, FrontierNetwork

CPU = torch.device("cpu")


@pytest.fixture(scope="module")
def lesson():
    """Positions of a board that the shipped network never saw."""
    teacher = Teacher(11, 14, 30, "safe", games=60, seed=0)
    return [teacher.next_lesson() for _ in range(8)][-1]


@pytest.fixture(scope="module")
def shipped():
    return load(Setup.of(MINESWEEPER, rows=11, cols=14, mines=30), "cnn")


def risks(network, grids, flags):
    frontier = Frontier(grids, flags, 30, CPU)
    with torch.no_grad():
        logits = network(frontier)[0][-1]
    return logits.sigmoid().where(frontier.moves, -1).view(grids.shape).numpy()


def test_a_lesson_flags_only_mines_and_offers_a_guess_only_where_no_cell_is_safe(lesson):
    exact = mine_probabilities(lesson.grids, 30)
    has_safe_cell = ((exact == 0) & (lesson.grids == 9)).any((1, 2))
    assert lesson.flags.any() and (exact[lesson.flags] == 1).all()
    assert 0 < has_safe_cell.mean() < 1 and lesson.moves.any((1, 2)).all()
    assert ((exact * lesson.moves).any((1, 2)) == ~has_safe_cell).all()


def test_the_shipped_risks_are_close_to_the_exact_ones(lesson, shipped):
    estimated = risks(shipped.network, lesson.grids, lesson.flags)
    assert abs(estimated - lesson.risk)[estimated >= 0].mean() < 0.01


def test_a_turned_board_gets_the_turned_risks(lesson, shipped):
    def turned(boards):
        return np.rot90(boards, axes=(1, 2)).copy()

    expected = turned(risks(shipped.network, lesson.grids, lesson.flags))
    assert np.allclose(
        risks(shipped.network, turned(lesson.grids), turned(lesson.flags)), expected, atol=1e-3
    )


def test_the_gradient_of_a_convolution_is_the_numerical_one():
    grid = np.array([[[0, 1, 9, 9], [1, 3, 9, 9], [9, 9, 9, 9]]])
    frontier = Frontier(grid, np.zeros(grid.shape, bool), 4, CPU)
    torch.manual_seed(0)
    layer = FrontierNetwork(3, 1).double().stages[0].layers[0]
    features = torch.randn(len(frontier.kinds), 3, dtype=torch.float64, requires_grad=True)
    assert torch.autograd.gradcheck(lambda given: layer(given, frontier), features)


def test_the_player_forgets_a_game_when_its_number_comes_with_another(lesson, shipped):
    episodes = np.arange(len(lesson.grids))
    expected = shipped(lesson.grids, episodes)
    assert (shipped(lesson.grids[::-1], episodes) == expected[::-1]).all()


@pytest.mark.parametrize("bias", [-20, 0, 20])
def test_a_network_that_is_sure_and_wrong_still_opens_hidden_cells(bias):
    torch.manual_seed(0)
    network, rules = FrontierNetwork(4, 1), {"rows": 4, "cols": 5, "mines": 2, "obs_type": "grid"}
    network.stages[0].head.bias.data[0] = bias
    player, envs = (
        FlaggingPlayer(network, Setup.of(MINESWEEPER, **rules)),
        gym.make_vec(MINESWEEPER, 16, **rules),
    )
    grids, _ = envs.reset(seed=0)
    running = np.ones(16, bool)
    for _ in range(20):
        actions = np.zeros(16, int)
        actions[running] = player(grids[running], np.flatnonzero(running))
        assert (grids.reshape(16, -1)[np.arange(16), actions][running] == 9).all()
        grids, _, ended, _, _ = envs.step(actions)
        running = ~ended
