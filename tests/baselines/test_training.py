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
from arcade_envs.baselines import Muon, load, train
from arcade_envs.baselines.recipe import make_recipe
from arcade_envs.baselines.run import TRAINING
from arcade_envs.breakout.recipes import StatePPO
from arcade_envs.minesweeper.codes import HIDDEN
from arcade_envs.minesweeper.recipes.ppo import BoardPPO, CellNetwork, hindsight
from arcade_envs.random import derive_seed
from arcade_envs.registry import game_spec
from arcade_envs.vector import GameVectorEnv

CPU = torch.device("cpu")
QUIET = {"episodes": 0, "threads": 1}
SMALL = {"width": 48, "games": 256, "rollout": 16, "minibatch": 512, "discount": 0.85, "learning_rate": 0.02}
COARSE = {"frameskip": 8}  # a flight has half the steps, so there are twice as many to learn from


@pytest.fixture(autouse=True)
def no_curve(monkeypatch):
    monkeypatch.setattr("arcade_envs.baselines.run.play_here", lambda *_: np.zeros(1))
    monkeypatch.setattr("arcade_envs.baselines.training.draw_curves", lambda *_: None)


def test_minesweeper_ppo_learns(tmp_path):
    tune = {"width": 16, "layers": 4, "games": 32, "minibatch": 64}
    train("minesweeper", steps=30_000, folder=tmp_path, tune=tune, **QUIET)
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

        play.obs_type, play.frame_stack = "pixels", 2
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
    train("breakout", "ppo-features", steps=150_000, folder=tmp_path, tune=tune, **QUIET)
    assert balls_lost(tmp_path) < 4


def test_the_advantages_are_those_of_stable_baselines():
    """A time limit cuts games short, and the value of their last observation is added to the reward."""
    setup = Setup.of(BREAKOUT, frameskip=20, lives=1, max_frames=160, obs_type="state")
    learner = StatePPO(games=8, width=32, discount=0.9, gae_lambda=0.7).learner(setup, CPU)
    learner.start(0)
    learner.network.eval().critic[-1].weight.data.normal_()
    buffer = RolloutBuffer(40, Box(0, 1), Discrete(4), CPU, gae_lambda=0.7, gamma=0.9, n_envs=8)
    twin = gym.make_vec(BREAKOUT, 8, autoreset_mode="SameStep", **learner.rules)
    twin.reset(seed=0)
    with torch.no_grad():
        rollout, starts = learner._play(40), np.ones(8)
        for actions, values in zip(rollout.actions.numpy(), rollout.values, strict=True):
            _, rewards, terminated, truncated, info = twin.step(actions)
            for game in np.flatnonzero(truncated & ~terminated):
                rewards[game] += 0.9 * learner.network(learner._see(info["final_obs"][game][None]))[1].item()
            buffer.add(np.zeros((8, 1)), actions, rewards, starts, values, values)
            starts = terminated | truncated
        buffer.compute_returns_and_advantage(learner.network(learner.inputs)[1], starts)
        assert np.allclose(learner._advantages(rollout), buffer.advantages, atol=1e-5)
    assert 0 < rollout.terminated.sum() < rollout.ended.sum()


def test_hindsight_gets_the_last_position_of_each_steps_own_game():
    learner = BoardPPO(games=8, width=4, layers=1).learner(Setup.of(MINESWEEPER), CPU)
    learner.start(0)
    with torch.no_grad():
        rollout = learner._play(20)
    later = rollout.last_inputs[rollout.last_rows]
    assert (later[:, :, :HIDDEN] >= rollout.inputs[:, :, :HIDDEN]).all()  # no number is ever taken back
    assert not later[:, :, HIDDEN].flatten(2).gather(2, rollout.actions[..., None]).any()
    assert rollout.ended.sum() > 8


def test_hindsight_is_least_for_the_true_mines():
    envs = gym.make_vec(MINESWEEPER, 16, autoreset_mode="Disabled", first_click="zero")
    envs.reset(seed=0)
    planes, later = (torch.tensor(envs.step(np.full(16, cell))[0]) for cell in (40, 0))
    truth = torch.tensor(np.where(envs.get_state()["board"], -20.0, 20.0), dtype=torch.float32)
    assert hindsight(truth, planes, later) < 1e-5 < 1 < hindsight(truth.roll(1, 1), planes, later)


@pytest.mark.parametrize(
    ("env_id", "name"),
    [(MINESWEEPER, "ppo"), *((BREAKOUT, name) for name in game_spec(BREAKOUT).recipes)],
)
def test_a_ppo_recipe_is_fair(env_id, name, tmp_path, monkeypatch):
    """Games with the id's own rules, given the same actions, end up just where the training games do."""
    step, taken = GameVectorEnv.step, []
    monkeypatch.setattr(
        GameVectorEnv, "step", lambda envs, actions: taken.append((envs, actions)) or step(envs, actions)
    )
    train(env_id, name, steps=2000, folder=tmp_path, tune={"games": 4, "width": 4}, **QUIET)
    twin = gym.make_vec(env_id, 4, autoreset_mode="SameStep")
    twin.reset(seed=derive_seed(0, TRAINING, 0))
    for _, actions in taken:
        step(twin, actions)
    (envs,) = {envs for envs, _ in taken}
    assert 4 * len(taken) == 2000
    np.testing.assert_equal({key: envs.get_state()[key] for key in twin.get_state()}, twin.get_state())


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
def test_a_recipe_needs_no_float64_which_apples_gpus_lack(env_id, name):
    recipe = make_recipe(name, env_id, {"games": 4})
    view = {"frame_stack": recipe.frame_stack} if recipe.frame_stack > 1 else {}
    learner = recipe.learner(Setup.of(env_id, obs_type=recipe.obs_type or "state", **view), CPU)
    learner.start(0)
    with OnlySinglePrecision():
        learner.update(0)
    assert learner.game_steps >= learner.steps > 0


def test_the_cell_network_treats_a_turned_board_alike():
    torch.manual_seed(0)
    network = CellNetwork(16, 3)
    planes = torch.nn.functional.one_hot(torch.randint(14, (2, 5, 7)).clamp(max=9)).permute(0, 3, 1, 2)
    logits, turned = network(planes)[0].view(2, 5, 7), network(planes.rot90(1, (2, 3)))[0].view(2, 7, 5)
    assert logits[logits > -100].std() > 1e-3
    assert torch.allclose(logits.rot90(1, (1, 2)), turned, atol=1e-5)


def test_no_bias_can_switch_off_the_last_layer_of_the_cell_network():
    network = CellNetwork(16, 3)
    torch.nn.init.constant_(network.last.bias, -100)
    planes = torch.nn.functional.one_hot(torch.randint(10, (2, 5, 7))).permute(0, 3, 1, 2)
    network(planes)[2].sum().backward()
    assert network.last.bias.grad.all() and network.embed.weight.grad.any()


@pytest.mark.parametrize("decay", [0, 2])
def test_muon_moves_matrices_as_torchs_own_does(decay):
    generator = torch.Generator().manual_seed(0)
    shapes = [(32, 64), (64, 32), (32, 64)]
    ours, theirs = ([torch.nn.Parameter(torch.zeros(shape)) for shape in shapes] for _ in range(2))
    optimizers = [
        Muon([*ours, torch.nn.Parameter(torch.zeros(1))], 0.1, decay),
        torch.optim.Muon(theirs, 0.1, weight_decay=decay, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        for one, other in zip(ours, theirs, strict=True):
            one.grad = torch.randn(one.shape, generator=generator)
            other.grad = one.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    for one, other in zip(ours, theirs, strict=True):
        assert (one - other).norm() < 0.03 * other.norm()  # Torch's rounds to bfloat16
