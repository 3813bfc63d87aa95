"""Each script learns on a small case, resumes, and its committed weights play well."""

import dataclasses
import json

import numpy as np
import pytest
from support import BREAKOUT, MINESWEEPER, ROOT, run_python

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import torch

from agents import breakout_ppo, minesweeper_cnn, minesweeper_ppo, runs
from agents.muon import Muon
from arcade_envs.agent import Setup
from arcade_envs.loading import load_agent


def final_info(policy, env_id, count, **arguments):
    envs = gym.make_vec(env_id, count, autoreset_mode="Disabled", obs_type=policy.obs_type, **arguments)
    (observations, info), running = envs.reset(seed=0), np.ones(count, bool)
    while running.any():
        actions = np.zeros(count, int)
        actions[running] = policy(observations[running], np.flatnonzero(running))
        observations, _, terminated, truncated, info = envs.step(actions)
        running = ~(terminated | truncated)
    return info


def win_rate(policy, env_id=MINESWEEPER, count=200):
    return final_info(policy, env_id, count)["is_success"].mean()


def test_minesweeper_ppo_learns(tmp_path):
    run = minesweeper_ppo.train(minesweeper_ppo.Args(steps=60_000, channels=16, blocks=1, folder=tmp_path))
    setup = Setup.of(MINESWEEPER)
    for policy in (minesweeper_ppo.load(setup, run.weights), load_agent(str(tmp_path / "model.zip"), setup)):
        assert win_rate(policy) > 0.1  # random play wins none
    assert list(tmp_path.glob("events.out.tfevents.*"))


def test_minesweeper_cnn_learns(tmp_path):
    args = minesweeper_cnn.Args(
        updates=600, batch_cells=2000, learning_rate=0.01, channels=24, blocks=3, folder=tmp_path
    )
    assert win_rate(minesweeper_cnn.load(Setup.of(MINESWEEPER), minesweeper_cnn.train(args).weights)) > 0.4


def test_breakout_ppo_learns(tmp_path):
    run = breakout_ppo.train(breakout_ppo.Args(steps=500_000, folder=tmp_path))
    setup = Setup.of(BREAKOUT)
    for policy in (breakout_ppo.load(setup, run.weights), load_agent(str(tmp_path / "model.zip"), setup)):
        scores = final_info(policy, BREAKOUT, 16, max_frames=8000)["score"]
        assert scores.mean() > 3000  # random play: about 500


def test_breakout_ppo_trains_from_pixels_and_plays_with_a_memory_an_episode(tmp_path):
    run = breakout_ppo.train(breakout_ppo.Args(obs="pixels", steps=1100, folder=tmp_path))
    policy = breakout_ppo.load(Setup.of(BREAKOUT), run.weights)
    assert policy.policy.action_net.bias.abs().max() > 0  # it starts at zero
    pictures = np.arange(3, dtype=np.uint8)[:, None, None, None] * np.ones((84, 84, 1), np.uint8)
    policy(pictures[[1, 2]], np.array([7, 8]))
    policy(pictures[[1]], np.array([8]))
    assert {episode: stack[:, 0, 0].tolist() for episode, stack in policy.stacks.items()} == {8: [0, 0, 2, 1]}


@pytest.mark.parametrize(
    ("script", "args"),
    [
        (minesweeper_ppo, minesweeper_ppo.Args(steps=2048, channels=4, blocks=0)),
        (minesweeper_cnn, minesweeper_cnn.Args(updates=4, batch_cells=500, channels=16, blocks=2)),
    ],
)
def test_an_interrupted_run_resumes_and_refuses_other_settings(script, args, tmp_path, monkeypatch):
    args, saves, save = dataclasses.replace(args, folder=tmp_path), [], runs.Run.save_checkpoint

    def save_then_stop_once(run, path, write):
        save(run, path, write)
        saves.append(path)
        if len(saves) == 3:
            raise KeyboardInterrupt

    monkeypatch.setattr(runs, "CHECKPOINT_SECONDS", 0)
    monkeypatch.setattr(runs.Run, "save_checkpoint", save_then_stop_once)
    with pytest.raises(KeyboardInterrupt):
        script.train(args)
    assert script.train(args).weights.exists()
    assert len(saves) == {minesweeper_ppo: 3 + 3, minesweeper_cnn: 3 + 1}[script]  # only what was left
    with pytest.raises(SystemExit, match="holds a run with seed=0"):
        script.train(dataclasses.replace(args, seed=1))


def test_the_command_ends_with_an_evaluation_beside_random_play(tmp_path):
    flags = ["--steps", 512, "--channels", 4, "--episodes", 20, "--folder", tmp_path]
    printed = run_python("-m", "agents.minesweeper_ppo", *flags, cwd=ROOT)
    assert all(words in printed for words in ("20 episodes", "95% interval", "minesweeper_ppo - random"))


@pytest.mark.parametrize("factory", ["load", "load_seed1", "load_seed2"])
def test_the_committed_ppo_weights_play_well(factory):
    assert win_rate(getattr(minesweeper_ppo, factory)(Setup.of(MINESWEEPER))) > 0.75
    info = final_info(getattr(breakout_ppo, factory)(Setup.of(BREAKOUT)), BREAKOUT, 8, max_frames=12_000)
    assert info["score"].mean() > 10_000


def test_the_committed_cnn_plays_well_on_a_board_that_it_never_saw():
    policy = load_agent("agents.minesweeper_cnn:load", Setup.of(MINESWEEPER, rows=13, cols=7))
    assert final_info(policy, MINESWEEPER, 100, rows=13, cols=7)["is_success"].mean() > 0.8


def test_the_committed_weights_are_small():
    sizes = [path.stat().st_size for path in runs.WEIGHTS.glob("*.safetensors")]
    assert len(sizes) == 7 and max(sizes) < 2e6


def test_files_of_another_version_or_kind_are_refused_by_name(tmp_path):
    (tmp_path / "run.json").write_text(json.dumps({"version": 2}))
    with pytest.raises(ValueError, match="format version 2"):
        minesweeper_ppo.train(minesweeper_ppo.Args(folder=tmp_path))
    with pytest.raises(ValueError, match="not a safetensors file"):
        minesweeper_ppo.load(Setup.of(MINESWEEPER), tmp_path / "run.json")


def test_muon_moves_a_matrix_as_torchs_own_does():
    generator = torch.Generator().manual_seed(0)
    ours, theirs = (torch.nn.Parameter(torch.zeros(32, 64)) for _ in range(2))
    optimizers = [
        Muon([ours, torch.nn.Parameter(torch.zeros(1))], 0.1),
        torch.optim.Muon([theirs], 0.1, weight_decay=0, momentum=0.9, adjust_lr_fn="match_rms_adamw"),
    ]
    for _ in range(3):
        ours.grad = torch.randn(32, 64, generator=generator)
        theirs.grad = ours.grad.clone()
        for optimizer in optimizers:
            optimizer.step()
    assert (ours - theirs).norm() < 0.03 * theirs.norm()  # Torch's rounds to bfloat16
