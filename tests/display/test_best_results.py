import json
import os
from pathlib import Path

import pytest

from arcade_envs.breakout.ui import play as breakout
from arcade_envs.display.stored import Record
from arcade_envs.minesweeper.ui import play as minesweeper

EXAMPLE = Path(__file__).with_name("best_v1.json")
BEGINNER = "minesweeper rows=9 cols=9 mines=10 first_click=safe no_guess=False"


def store(path, content):
    path.parent.mkdir(parents=True, exist_ok=True)
    path.write_bytes(content)


@pytest.mark.parametrize(("encoding", "version"), [("utf-8", 0), ("utf-8-sig", 1), ("utf-16", 1)])
def test_both_games_read_the_version_1_file(best_file, encoding, version):
    store(best_file, EXAMPLE.read_text().encode(encoding))
    bricks = breakout.start(f"ArcadeEnvs/Breakout-v{version}", {}, None)
    mines = minesweeper.start("ArcadeEnvs/Minesweeper-v0", {}, None)
    assert bricks.viewer.best == 4210
    assert mines.status()[0] == "Best time 31.42 s"


def test_the_version_1_file_is_what_gets_written(best_file):
    score, time = Record("breakout lives=3 level=1", max), Record(BEGINNER, min)
    assert [score.offer(points) for points in (900, 4210, 4210, 30)] == [True, True, False, False]
    assert [time.offer(seconds) for seconds in (40.0, 31.42, 35.0)] == [True, True, False]
    assert best_file.read_text() == EXAMPLE.read_text()
    assert list(best_file.parent.iterdir()) == [best_file]


def test_a_better_result_from_another_window_stays():
    here, there = Record("score", max), Record("score", max)
    there.offer(500)
    assert not here.offer(100)
    assert here.best == Record("score", max).best == 500


@pytest.mark.parametrize(
    "content",
    [
        b"",
        b'{"version": 1, "be',
        b"\xff\x00\x81",
        b"[]",
        b'{"version": 1}',
        b'{"version": 1, "best": {"score": "9"}}',
        b'{"version": 1, "best": {"score": NaN}}',
    ],
)
def test_a_damaged_file_is_set_aside_with_a_message(best_file, caplog, content):
    store(best_file, content)
    store(best_file.with_name("best.json.damaged-1"), b"earlier")
    assert Record("score", max).offer(10)
    assert "best.json.damaged-2" in caplog.text
    assert best_file.with_name("best.json.damaged-1").read_bytes() == b"earlier"
    assert best_file.with_name("best.json.damaged-2").read_bytes() == content
    assert json.loads(best_file.read_text())["best"] == {"score": 10}


def test_a_newer_file_is_left_alone(best_file, caplog):
    store(best_file, b'{"version": 2}')
    Record("score", max).offer(10)
    assert best_file.read_bytes() == b'{"version": 2}'
    assert "newer arcade-envs" in caplog.text


def test_a_failed_write_keeps_the_old_file(best_file, caplog, monkeypatch):
    def full_disk(_):
        raise OSError("No space left on device")

    store(best_file, EXAMPLE.read_bytes())
    monkeypatch.setattr(os, "fsync", full_disk)
    Record(BEGINNER, min).offer(5.0)
    assert best_file.read_bytes() == EXAMPLE.read_bytes()
    assert list(best_file.parent.iterdir()) == [best_file]
    assert "No space left" in caplog.text
