"""Training runs of format version 1, stored halfway. The weights in agents/ pin their own format."""

import shutil
from pathlib import Path

import pytest

pytest.importorskip("sb3_contrib")

import torch
from sb3_contrib import MaskablePPO

from agents import minesweeper_cnn, minesweeper_ppo

STORED = Path(__file__).parent / "stored"


def test_a_stored_ppo_run_takes_only_its_remaining_steps(tmp_path):
    folder = shutil.copytree(STORED / "minesweeper_ppo-v1", tmp_path / "run")
    before = MaskablePPO.load(folder / "model.zip")
    minesweeper_ppo.train(minesweeper_ppo.Args(steps=1024, channels=4, blocks=0, folder=folder))
    after = MaskablePPO.load(folder / "model.zip")
    assert (before.num_timesteps, after.num_timesteps, after._num_timesteps_at_start) == (512, 1024, 512)


def test_a_stored_cnn_run_takes_only_its_remaining_updates(tmp_path, monkeypatch):
    folder, lessons = shutil.copytree(STORED / "minesweeper_cnn-v1", tmp_path / "run"), []
    play = minesweeper_cnn.SelfPlay.play
    monkeypatch.setattr(minesweeper_cnn.SelfPlay, "play", lambda *given: lessons.append(1) or play(*given))
    minesweeper_cnn.train(
        minesweeper_cnn.Args(updates=4, batch_cells=500, channels=4, blocks=1, folder=folder)
    )
    saved = torch.load(folder / "checkpoint.pt")
    assert (len(lessons), saved["updates"], saved["optimizer"]["state"][0]["step"]) == (2, 4, 4)
