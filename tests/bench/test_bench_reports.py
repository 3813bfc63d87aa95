"""The formats that a run writes. The files in `data` pin them: a change to one is a new version."""

import io
import json
import sys
from pathlib import Path

import numpy as np
import pytest

from arcade_envs.bench import load_report
from arcade_envs.bench.execution.checkpoint import Checkpoint, read
from arcade_envs.cli import main

DATA = Path(__file__).parent / "data"
NAME = "=[bold]$a^$"
OPTIONS = "--set rows=4 --set cols=4 --set mines=2 --episodes 6 --seed 3 --grade --workers 1 --agent random"
COMMAND = ["bench", "minesweeper", *OPTIONS.split(), "--solver", "mine.py:choose", "--name", NAME]
SOLVER = """
    def choose(grid, mines):
        if grid[0, 0] == 1:
            raise KeyError("[/red]")
        return divmod(grid.ravel().tolist().index(9), 4)
"""


def without_times(document):
    del document["execution"], document["settings"]["arcade_envs"]
    for result in document["results"]:
        del result["seconds_per_move"], result["per_episode"]["seconds"]
    return document


def test_the_command_writes_the_stored_report(write, capsys):
    write("mine.py", SOLVER)
    assert main([*COMMAND, "--json", "out.json", "--csv", "out.csv"]) == 0
    written, stored = (json.loads(path.read_text()) for path in (Path("out.json"), DATA / "report-v1.json"))
    stored["settings"]["env_kwargs"] |= {"num_tasks": 0, "start_task": 0}  # arguments that came later
    assert without_times(written) == without_times(stored)
    assert len(Path("out.csv").read_text().splitlines()) == 13
    table = capsys.readouterr().out
    assert "first_click=safe" in table
    assert f"random - {NAME}" in table
    assert "x KeyError: '[/red]' (mine.py, line 4)" in table


def test_the_stored_report_loads_and_is_written_back_unchanged():
    report = load_report(DATA / "report-v1.json")
    report.write_json("out.json")
    report.write_csv("out.csv")
    assert json.loads(Path("out.json").read_text()) == json.loads((DATA / "report-v1.json").read_text())
    assert Path("out.csv").read_text() == (DATA / "report-v1.csv").read_text()
    assert f"\n'{NAME},0," in Path("out.csv").read_text()
    assert NAME in str(report)


def test_the_stored_checkpoint_loads_and_is_written_back_unchanged():
    stored, copy = DATA / "checkpoint-v1.jsonl", Checkpoint("saved", "copy", {})
    for played, result in zip(read(stored), load_report(DATA / "report-v1.json").results, strict=True):
        assert np.array_equal(played.records["moves"], result.per_episode["moves"])
        assert played.causes == result.failures
        copy.append(played)
    assert copy.path.read_text() == "{}" + stored.read_text()


def test_a_plot_shows_names_as_they_are():
    matplotlib = pytest.importorskip("matplotlib")
    with matplotlib.rc_context({"svg.fonttype": "none"}):
        load_report(DATA / "report-v1.json").write_plot("out.svg")
    assert f">{NAME}</text>" in Path("out.svg").read_text(encoding="utf-8")


def test_one_score_has_no_interval_and_still_gives_strict_json(capsys):
    assert main(["bench", "breakout", "--agent", "random", "--episodes", "1", "--json", "out.json"]) == 0
    document = json.loads(Path("out.json").read_text(), parse_constant=pytest.fail)
    assert document["results"][0]["interval"] == [None, None]
    assert "n/a" in capsys.readouterr().out


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ('"version": 1', '"version": 3', "it has version 3"),
        ("arcade-envs-report", "other", "its 'format' is not"),
        ('"per_episode"', '"other"', "it lacks 'per_episode'"),
        ('"score": [', '"score": [1, ', "score has 7 entries"),
        ('"won",', '"win",', "'win' is no outcome"),
        ("{", "", "Extra data"),
    ],
)
def test_a_foreign_or_damaged_report_is_refused(old, new, complaint):
    Path("bad.json").write_text((DATA / "report-v1.json").read_text().replace(old, new))
    with pytest.raises(ValueError, match=f"bad.json: {complaint}"):
        load_report("bad.json")


@pytest.mark.parametrize(
    "options", ["--json absent/out.json", "--csv .", "--plot out.doc", "--json a --csv a"]
)
def test_a_bad_output_is_refused_before_any_play(options, monkeypatch, capsys):
    monkeypatch.setattr("arcade_envs.cli.bench.bench", pytest.fail)
    assert main(["bench", "expert", "--agent", "random", *options.split()]) == 2
    assert capsys.readouterr().err.startswith("arcade-envs: ")


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs a device that is always full")
def test_a_report_that_cannot_be_written_costs_neither_the_others_nor_the_games(write, capsys):
    write("mine.py", SOLVER)
    assert main([*COMMAND, "--json", "/dev/full", "--csv", "out.csv"]) == 2
    table, errors = capsys.readouterr()
    assert "cannot write /dev/full: No space left on device" in errors
    assert "win rate" in table
    assert main([*COMMAND, "--json", "out.json"]) == 0
    assert "Resuming with 12 of 12 episodes saved" in capsys.readouterr().err
    load_report("out.json").write_csv("again.csv")
    assert Path("again.csv").read_text() == Path("out.csv").read_text()  # down to the times
    assert not any(Path("saved").iterdir())


@pytest.mark.parametrize(("encoding", "shown"), [("cp1252", r"é\u6a21\u578b"), ("utf-8", "é模型")])
def test_a_report_prints_in_any_encoding(encoding, shown, monkeypatch):
    Path("named.json").write_bytes(
        (DATA / "report-v1.json").read_bytes().replace(b"=[bold]", "é模型".encode())
    )
    report = load_report("named.json")
    monkeypatch.setattr(sys, "stdout", terminal := io.TextIOWrapper(io.BytesIO(), encoding))
    print(report, flush=True)
    assert f"random - {shown}" in terminal.buffer.getvalue().decode(encoding)
    report.write_csv("out.csv")
    assert "é模型" in Path("out.csv").read_text(encoding="utf-8")
