"""Each recipe learns on a small case, and what it trains on is the real game."""

import pytest
from support import BREAKOUT, MINESWEEPER

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
import torch
from catch import register_catch
from gymnasium.spaces import Box, Discrete
from stable_baselines3.common.buffers import RolloutBuffer
from torch.overrides import TorchFunctionMode
from whole_games import balls_lost, results

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.baselines import Muon, PlainPPO, load, train
from arcade_envs.baselines.ppo import Rollout
from arcade_envs.baselines.recipe import make_recipe
from arcade_envs.breakout import constants as c
from arcade_envs.breakout.options import MAX_LIVES
from arcade_envs.breakout.recipes.state import HeldActions
from arcade_envs.minesweeper.game import Minesweeper
from arcade_envs.minesweeper.recipes.ppo import BoardPPO, CellNetwork, Table
from arcade_envs.registry import game_spec

CPU = torch.device("cpu")
QUIET = {"episodes": 0, "threads": 1}
SMALL = {"width": 48, "games": 256, "rollout": 16, "minibatch": 512, "discount": 0.85, "learning_rate": 0.02}
COARSE = {"frameskip": 8}  # a flight has half the steps, so there are twice as many to learn from


@pytest.fixture(autouse=True)
def no_curve(monkeypatch):
    monkeypatch.setattr("arcade_envs.baselines.run.play_here", lambda *_: np.zeros(1))
    monkeypatch.setattr("arcade_envs.baselines.run.draw_curves", lambda *_: None)


def test_minesweeper_ppo_learns(tmp_path):
    tune = {"width": 16, "layers": 3, "batch_cells": 2000, "learning_rate": 0.02}
    train("minesweeper", steps=8000, folder=tmp_path, tune=tune, **QUIET)
    assert results(tmp_path, "minesweeper", 200).mean() > 0.2  # random play wins none


def test_the_cnn_learns(tmp_path):
    tune = {"games": 16, "channels": 24, "stages": 1, "learning_rate": 0.03}
    train("minesweeper", "cnn", steps=200, folder=tmp_path, tune=tune, **QUIET)
    assert results(tmp_path, "minesweeper", 100).mean() > 0.5


def test_breakout_ppo_learns(tmp_path):
    train("breakout", steps=150_000, folder=tmp_path, env_kwargs=COARSE, tune=SMALL, **QUIET)
    assert balls_lost(tmp_path, **COARSE) < balls_lost("random", **COARSE) / 2


def test_ppo_learns_from_pixels_and_needs_to_see_the_ball(tmp_path):
    train("breakout", "ppo-pixels", steps=200_000, folder=tmp_path, env_kwargs=COARSE, tune=SMALL, **QUIET)

    def blind_to_the_ball(setup):
        policy = load(setup, tmp_path)

        def play(frames, episodes):
            return policy(frames * (frames < 255), episodes)

        play.obs_type = "pixels"
        return play

    assert balls_lost(tmp_path, **COARSE) < 0.85 * balls_lost(blind_to_the_ball, **COARSE)


def test_plain_ppo_learns_a_game_from_outside_the_package(tmp_path):
    register_catch()
    try:
        train("catch", steps=60_000, folder=tmp_path, tune=SMALL, **QUIET)
        assert results(tmp_path, "catch", 100).mean() > 2  # of 3; random play catches 0.6
        with pytest.raises(ValueError, match="no weights of ppo are shipped"):
            results("ppo", "catch", 1)
    finally:
        del gym.registry[ENV_IDS.pop("catch")]


def test_ppo_on_features_learns(tmp_path):
    tune = {"games": 256, "rollout": 16, "minibatch": 512}
    train("breakout", "ppo-features", steps=60_000, folder=tmp_path, tune=tune, **QUIET)
    assert balls_lost(tmp_path) < 4


def test_the_advantages_are_those_of_stable_baselines():
    """A time limit cuts games short, and the value of their last observation is added to the reward."""
    setup = Setup.of(BREAKOUT, frameskip=20, lives=1, max_frames=160)
    recipe = PlainPPO(games=8, width=32, discount=0.9, gae_lambda=0.7)
    recipe.scales_rewards = False
    learner = recipe.learner(setup, CPU)
    learner.start(0)
    learner.network.eval().critic[-1].weight.data.normal_()
    buffer = RolloutBuffer(40, Box(0, 1), Discrete(4), CPU, gae_lambda=0.7, gamma=0.9, n_envs=8)
    with torch.no_grad():
        steps, starts = [learner._step() for _ in range(40)], np.ones(8)
        for step in steps:
            rewards = (step.rewards + 0.9 * step.value_beyond).numpy()
            buffer.add(np.zeros((8, 1)), step.actions.numpy(), rewards, starts, step.values, step.values)
            starts = (~step.goes_on).numpy()
        buffer.compute_returns_and_advantage(learner.network(learner.inputs)[1], starts)
        rollout = Rollout(*map(torch.stack, zip(*steps, strict=True)))
        assert np.allclose(learner._advantages(rollout), buffer.advantages, atol=1e-5)
    assert 0 < rollout.value_beyond.count_nonzero() < (~rollout.goes_on).sum()


class OnlySinglePrecision(TorchFunctionMode):
    def __torch_function__(self, function, types, args=(), kwargs=None):
        result = function(*args, **kwargs or {})
        assert getattr(result, "dtype", None) != torch.float64, function
        return result


@pytest.mark.parametrize(
    ("env_id", "name"),
    [
        (BREAKOUT, "arcade_envs.baselines:PlainPPO"),
        *((env_id, name) for env_id in (BREAKOUT, MINESWEEPER) for name in game_spec(env_id).recipes),
    ],
)
def test_a_recipe_needs_no_float64_which_apples_gpus_lack_and_counts_every_step(env_id, name, monkeypatch):
    recipe = make_recipe(
        name, env_id, {"batch_cells": 200} if (env_id, name) == (MINESWEEPER, "ppo") else {"games": 4}
    )
    learner = recipe.learner(Setup.of(env_id, **{"obs_type": recipe.obs_type or "state"}), CPU)
    learner.start(0)
    if env_id == MINESWEEPER:
        step, counts = Minesweeper.step, []

        def counting(game, *arguments):
            before = game.slots["steps"].sum()
            step(game, *arguments)
            counts.append(game.slots["steps"].sum() - before)

        monkeypatch.setattr(Minesweeper, "step", counting)
    else:
        frames = learner.practice.envs.get_state()["frames"].sum()
    with OnlySinglePrecision():
        for _ in range(2):
            learner.update(0)
    if env_id == BREAKOUT:
        counts = [(learner.practice.envs.get_state()["frames"].sum() - frames) / 4]
    assert learner.game_steps == sum(counts) >= learner.steps


@pytest.mark.parametrize("view", [{"obs_type": "state"}, {"obs_type": "pixels", "frame_stack": 2}])
def test_a_held_action_is_the_real_game_with_that_action_repeated(view):
    practice = HeldActions(Setup.of(BREAKOUT), 1, ball_cost=6, hold=12, **view)
    env = gym.make(BREAKOUT, lives=MAX_LIVES, **view)
    practice.reset(seed=3)
    env.reset(seed=3)
    lengths = set()
    for action in np.random.default_rng(0).integers(0, 4, 200):
        step = practice.step(np.array([action]))
        lengths.add(step.game_steps)
        for held in range(step.game_steps):
            ball = env.unwrapped.get_state()
            assert not (held and ball["ball_vy"] > 0 and ball["ball_y"] > c.BRICKS_BOTTOM + c.RADIUS)
            observation, *_ = env.step(action)
        assert (step.observations[0] == observation).all()
    assert {1, 12} <= lengths


def test_a_tried_move_costs_1_just_where_a_mine_lies_and_leaves_the_game_alone():
    table = Table(BoardPPO(batch_cells=400), Setup.of(MINESWEEPER), 9, 9, 10)
    table.planes, _ = table.envs.reset(seed=0)
    table.play(torch.rand(table.envs.num_envs, 81, generator=torch.Generator().manual_seed(0)))
    before = table.envs.get_state()
    rewards = table.try_moves(np.tile(np.arange(81), (table.envs.num_envs, 1)))
    assert before["board"].any() and ((rewards == -1) == before["board"].reshape(-1, 81)).all()
    assert all((table.envs.get_state()[key] == before[key]).all() for key in before)


def test_the_cell_network_treats_a_turned_board_alike():
    torch.manual_seed(0)
    network = CellNetwork(16, 3)
    planes = torch.nn.functional.one_hot(torch.randint(14, (2, 5, 7)).clamp(max=9)).permute(0, 3, 1, 2)
    logits, turned = network(planes)[0].view(2, 5, 7), network(planes.rot90(1, (2, 3)))[0].view(2, 7, 5)
    assert logits[logits > -100].std() > 1e-3
    assert torch.allclose(logits.rot90(1, (1, 2)), turned, atol=1e-5)


def test_muon_moves_matrices_as_torchs_own_does():
    generator = torch.Generator().manual_seed(0)
    shapes = [(32, 64), (64, 32), (32, 64)]
    ours, theirs = ([torch.nn.Parameter(torch.zeros(shape)) for shape in shapes] for _ in range(2))
    optimizers = [
        Muon([*ours, torch.nn.Parameter(torch.zeros(1))], 0.1),
        torch.optim.Muon(theirs, 0.1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn(one.shape, generator=generator)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * other.norm()  # Torch's rounds to bfloat16
