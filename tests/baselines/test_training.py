"""Each recipe learns on a small case, and what it trains on is the real game."""

import pytest
from support import BREAKOUT, MINESWEEPER

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
import torch
from catch import register_catch
from whole_games import balls_lost, results

from agents import breakout_ppo, minesweeper_cnn, minesweeper_ppo
from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.baselines import Muon, load, train
from arcade_envs.breakout import constants as c
from arcade_envs.breakout.recipes.practice import HeldActions
from arcade_envs.minesweeper.recipes.ppo import BoardPPO, CellNetwork, Table

QUIET = {"episodes": 0, "threads": 1}
SMALL = {"width": 48, "games": 256, "rollout": 16, "minibatch": 512, "discount": 0.85, "learning_rate": 0.02}
COARSE = {"frameskip": 8}  # a flight has half the steps, so there are twice as many to learn from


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
    for agent in (tmp_path, tmp_path / "model.zip"):
        assert balls_lost(agent, **COARSE) < balls_lost("random", **COARSE) / 2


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


def test_the_masked_ppo_script_learns(tmp_path):
    minesweeper_ppo.train(minesweeper_ppo.Args(steps=20_000, channels=16, blocks=1, folder=tmp_path))
    for agent in (tmp_path, tmp_path / "model.zip"):
        assert results(agent, "minesweeper", 200, mines=5).mean() > 0.2  # random play: 0.02


def test_the_cnn_script_learns(tmp_path):
    size = {"batch_cells": 2000, "channels": 24, "blocks": 3}
    minesweeper_cnn.train(minesweeper_cnn.Args(updates=150, learning_rate=0.01, folder=tmp_path, **size))
    assert results(tmp_path, "minesweeper", 200, mines=7).mean() > 0.15


def test_the_breakout_script_learns(tmp_path):
    breakout_ppo.train(breakout_ppo.Args(steps=400_000, folder=tmp_path))
    for agent in (tmp_path, tmp_path / "model.zip"):
        assert balls_lost(agent) < 4


def test_the_breakout_script_makes_a_pixel_model_that_plays_its_own_actions(tmp_path):
    from stable_baselines3 import PPO

    run = breakout_ppo.train(breakout_ppo.Args(obs="pixels", steps=1, folder=tmp_path))
    policy, model = breakout_ppo.load(Setup.of(BREAKOUT), run.weights), PPO.load(tmp_path / "model.zip")
    stacks = np.random.default_rng(0).integers(0, 256, (16, 4, 84, 84), np.uint8)
    actions = [policy(stacks[:, frame, :, :, None], np.arange(16)) for frame in range(4)]
    assert actions[-1].tolist() == model.predict(stacks, deterministic=True)[0].tolist()


def test_a_held_action_is_the_real_game_with_that_action_repeated():
    practice, env = HeldActions(Setup.of(BREAKOUT), 1, ball_cost=6, hold=12), gym.make(BREAKOUT, lives=99)
    practice.seed(3)
    practice.reset()
    env.reset(seed=3)
    lengths = set()
    for action in np.random.default_rng(0).integers(0, 4, 200):
        observation, *_ = practice.step(np.array([action]))
        lengths.add(length := practice.batch.get_state()["steps"][0] - env.unwrapped.get_state()["steps"])
        real = [env.step(action)[0] for _ in range(length)]
        assert (observation[0, :9] == real[-1][:9]).all() and (observation[0, 10:] == real[-1][10:]).all()
        falls_below_the_bricks = [
            ball[4] > 0 and ball[2] * 1024 > c.BRICKS_BOTTOM + c.RADIUS for ball in real
        ]
        assert not any(falls_below_the_bricks[:-1])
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
