"""Training runs of format version 1, stored halfway. The shipped weights pin their own format."""

import shutil
from pathlib import Path

import pytest

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO
from stable_baselines3 import PPO

from agents import breakout_ppo, minesweeper_cnn, minesweeper_ppo
from arcade_envs.minesweeper.recipes.dense import SelfPlay

STORED = Path(__file__).parent / "stored"


def test_a_stored_ppo_run_takes_only_its_remaining_steps(tmp_path):
    folder = shutil.copytree(STORED / "minesweeper_ppo-v1", tmp_path / "run")
    before = MaskablePPO.load(folder / "model.zip")
    minesweeper_ppo.train(minesweeper_ppo.Args(steps=1024, channels=4, blocks=0, folder=folder))
    after = MaskablePPO.load(folder / "model.zip")
    assert (before.num_timesteps, after.num_timesteps, after._num_timesteps_at_start) == (512, 1024, 512)


def test_a_stored_cnn_run_takes_only_its_remaining_updates(tmp_path, monkeypatch):
    folder, lessons = shutil.copytree(STORED / "minesweeper_cnn-v1", tmp_path / "run"), []
    play = SelfPlay.play
    monkeypatch.setattr(SelfPlay, "play", lambda *given: lessons.append(1) or play(*given))
    minesweeper_cnn.train(
        minesweeper_cnn.Args(updates=4, batch_cells=500, channels=4, blocks=1, folder=folder)
    )
    saved = torch.load(folder / "checkpoint.pt")
    assert (len(lessons), saved["updates"], saved["optimizer"]["state"][0]["step"]) == (2, 4, 4)


def test_a_stored_breakout_run_goes_on_from_its_own_weights(tmp_path):
    folder = shutil.copytree(STORED / "breakout_ppo-v1", tmp_path / "run")
    before = PPO.load(folder / "model.zip")
    breakout_ppo.train(breakout_ppo.Args(steps=before.num_timesteps + 1, folder=folder))
    after = PPO.load(folder / "model.zip")
    assert after.num_timesteps == before.num_timesteps + 1024 * 64
    # So near the end of the budget, the learning rate is all but 0.
    assert after.policy.parameters_to_vector() == pytest.approx(
        before.policy.parameters_to_vector(), abs=1e-4
    )
