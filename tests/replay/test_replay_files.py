"""Files that are cut, foreign, oversized or edited."""

import dataclasses
import gzip
import json
import pickle
from pathlib import Path
from types import SimpleNamespace

import gymnasium as gym
import pytest
from support import MINESWEEPER

from arcade_envs.replay import Recorder, load_replay, record, storage


@pytest.fixture
def path(tmp_path):
    with Recorder(gym.make(MINESWEEPER, backend="numpy"), tmp_path) as env:
        env.reset(seed=3)
        env.step(0)
        env.step(80)
    return next(tmp_path.iterdir())


@pytest.mark.parametrize(
    ("name", "steps", "notes"),
    [
        ("minesweeper-v1", 4, {}),
        ("breakout-v1", 60, {}),
        ("walls-v1", 30, {}),
        ("expert-v2", 2, {"clicks": 3}),
    ],
)
def test_files_of_every_version_play_back(name, steps, notes):
    """The first two hold snapshots of version 1. `walls-v1` has version 2, an edit and a stack of frames."""
    replay = load_replay(Path(__file__).parent / "data" / f"{name}.replay")
    assert (len(list(replay.play(replay.make_env()))), replay.notes) == (steps, notes)


def test_a_replay_that_was_pickled_without_notes_can_be_saved(path):
    old = load_replay(path)
    del old.notes
    storage.save_replay(pickle.loads(pickle.dumps(old)), path)
    assert load_replay(path).actions == old.actions


def test_only_the_shortest_replays_are_played_by_numpy(path, monkeypatch):
    """A NumPy step takes a hundred times as long, so it is worth it only while it spares loading Numba."""
    short = load_replay(path)
    monkeypatch.setattr(record, "sys", SimpleNamespace(modules={}))
    assert short.make_env().game.backend == "numpy"
    assert dataclasses.replace(short, actions=[0] * 500).make_env().game.backend == "numba"


def test_a_cut_or_a_changed_byte_never_gives_another_game(path):
    data = path.read_bytes()
    for place in range(10, len(data), 11):  # the first ten bytes are gzip's own notes
        for damaged in (data[:place], data[:place] + bytes([data[place] ^ 1]) + data[place + 1 :]):
            path.write_bytes(damaged)
            with pytest.raises(ValueError, match="cut or damaged"):
                load_replay(path)


@pytest.mark.parametrize(
    ("change", "complaint"),
    [
        ({"actions": [0, 8]}, "do not lead to the recorded result"),
        ({"actions": [0] * 10**5, "milliseconds": None}, "100,000 actions are not as many"),
        ({"total_reward": 7}, "not the recorded 7"),
        ({"actions": [0, 81]}, "from 0 to 80"),
        ({"actions": [0, "a"]}, "whole number"),
        ({"actions": None}, "'actions' is missing or of the wrong type"),
        ({"version": 3}, "has version 3"),
        ({"env_id": "this:Game-v0"}, "which is none of"),
        ({"arguments": {"rows": 10**9}}, "rows must be"),
        ({"arguments": {"colour": 1}}, "unknown argument"),
        ({"start": {}}, "the state lacks"),
        ({"milliseconds": [0]}, "one whole number per action"),
        ({"edits": {"9": {}}}, "indices of actions"),
    ],
    ids=lambda value: str(value)[:30],
)
def test_an_edited_file_gets_its_cause(path, change, complaint):
    path.write_bytes(
        gzip.compress(json.dumps(json.loads(gzip.decompress(path.read_bytes())) | change).encode())
    )
    with pytest.raises(ValueError, match=f"{path.name}: .*{complaint}"):
        load_replay(path)


@pytest.mark.parametrize(
    ("content", "complaint"),
    [
        (b"", "empty"),
        (b"*..\n...\n", "no replay"),
        (b"\x89PNG\r\n\x1a\n\0\0", "no replay"),
        (gzip.compress(b"[1, 2]"), "no replay"),
        (gzip.compress(b" " * 5000), "at most"),
    ],
    ids=["empty", "board", "picture", "json", "oversized"],
)
def test_a_foreign_file_gets_one_line(path, monkeypatch, content, complaint):
    monkeypatch.setattr(storage, "MAX_BYTES", 4096)
    path.write_bytes(content)
    with pytest.raises(ValueError, match=f"^[^\n]*{complaint}[^\n]*$"):
        load_replay(path)
