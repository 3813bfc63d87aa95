import json
import os
import shutil
import signal
import subprocess
import sys
import time
from pathlib import Path

import numpy as np
import pytest

from arcade_envs.bench import bench, load_report
from arcade_envs.bench.execution.progress import Bars

AGENT = """
    import json, os, time
    import helper

    def load(setup):
        shift = helper.SHIFT + json.load(open("tuning.json"))
        def policy(grids, episodes):
            with open("seen.log", "a") as log:
                print(*episodes, file=log)
            while episodes[0] >= 8 and os.path.exists("hold"):
                open("holding", "w").close()
                time.sleep(0.05)
            return [(grid.ravel() == 9).nonzero()[0][shift] for grid in grids]
        policy.obs_type = "grid"
        return policy
"""
ARGUMENTS = {"episodes": 20, "batch_size": 4, "workers": 1, "checkpoint_dir": "saved"}


@pytest.fixture(autouse=True)
def agent_files(own_folder, write):
    write("mine.py", AGENT)
    write("helper.py", "SHIFT = 0")
    write("tuning.json", "0")


def episodes_seen():
    log = Path("seen.log")
    seen = set(map(int, log.read_text().split()))
    log.unlink()
    return seen


def wait_for(condition):
    deadline = time.monotonic() + 300
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.05)


def saved_chunks():
    return sum(path.read_text().count("}}") for path in Path("saved").glob("*"))


@pytest.mark.skipif(sys.platform == "win32", reason="sends POSIX signals")
@pytest.mark.parametrize("ending", ["SIGINT", "SIGKILL"])
def test_the_same_command_resumes(ending):
    options = (
        "--agent mine.py:load --episodes 20 --batch-size 4 --workers 1 --checkpoint-dir saved --json out.json"
    )
    command = [sys.executable, "-m", "arcade_envs", "bench", "minesweeper", *options.split()]
    Path("hold").touch()
    with subprocess.Popen(
        command, stderr=subprocess.PIPE, text=True, preexec_fn=lambda: signal.signal(2, signal.SIG_DFL)
    ) as process:
        try:
            wait_for(lambda: Path("holding").exists() and saved_chunks() == 2)
            process.send_signal(getattr(signal, ending))
            process.communicate(timeout=300)  # the worker shares this pipe, so this shows that it ended too
        finally:
            process.kill()
    assert process.returncode == (130 if ending == "SIGINT" else -9)
    assert not Path("out.json").exists()

    Path("hold").unlink()
    episodes_seen()
    with next(Path("saved").iterdir()).open("a") as checkpoint:
        checkpoint.write('\n{"entrant":0,"episodes":[8,')
    resumed = subprocess.run(command, capture_output=True, text=True, check=True)
    assert "Resuming with 8 of 20 episodes saved" in resumed.stderr
    assert episodes_seen() == {*range(4), *range(8, 20)}  # the first chunk is played again, as a check
    assert not any(Path("saved").iterdir())
    unbroken = bench("minesweeper", "mine.py:load", **ARGUMENTS).results[0].per_episode
    assert np.array_equal(load_report("out.json").results[0].per_episode["moves"], unbroken["moves"])


def test_no_other_run_takes_up_the_saved_chunks(write, monkeypatch, capsys):
    def interrupt(bars, played):
        first_chunks.append(played.episodes[0])
        raise KeyboardInterrupt

    def starts_afresh(**changes):
        with pytest.raises(KeyboardInterrupt):
            bench("minesweeper", "mine.py:load", **{**ARGUMENTS, "batch_size": 8, **changes})
        return first_chunks[-1] == 0

    first_chunks = []
    monkeypatch.setattr(Bars, "advance", interrupt)
    Path("hold").touch()  # the second chunk must not overtake the first
    assert starts_afresh()
    assert starts_afresh(seed=1)
    assert starts_afresh(env_kwargs={"first_click": "zero"})
    assert "Starting over" not in capsys.readouterr().err
    for name, content, reason in (
        ("tuning.json", "1", "Starting over for mine.py:load, which now plays saved episodes differently"),
        ("helper.py", "SHIFT = -1", "Starting over, since helper.py changed"),
        ("mine.py", AGENT + "    # edited", "mine.py changed"),
    ):
        write(name, content)
        assert starts_afresh(), name
        assert reason in capsys.readouterr().err
    assert starts_afresh(restart=True)
    Path("hold").unlink()
    write("unrelated.py", "")
    assert not starts_afresh(batch_size=7)


def test_a_file_that_changes_during_the_run_ends_it(write):
    write(
        "fickle.py",
        """
        import os

        def load(setup):
            def policy(grids, episodes):
                if "edited" in globals():
                    return [0]
                with open(__file__, "a") as source:
                    source.write("edited = True")
                os._exit(1)  # so that a new process loads the new file
            policy.obs_type = "grid"
            return policy
        """,
    )
    with pytest.raises(ValueError, match=r"fickle\.py changed during the run"):
        bench("minesweeper", "fickle.py:load", episodes=1)


def test_a_checkpoint_of_version_1_resumes_its_own_run_and_no_other(write, capsys):
    """Release 0.1.0 wrote this file for the agent above, and was stopped after two chunks."""
    (stored,) = (Path(__file__).parent / "data").glob("bench-v1-*.jsonl")
    Path("saved").mkdir()
    copy = Path(shutil.copy(stored, "saved"))
    for changes in {"seed": 1}, {"env_kwargs": {"mines": 14}}, {"episodes": 6}:
        bench("minesweeper", "mine.py:load", **ARGUMENTS | changes)
    os.utime("helper.py", (time.time() + 60,) * 2)
    unbroken = bench("minesweeper", "mine.py:load", **ARGUMENTS).results[0].per_episode
    assert capsys.readouterr().err == "Starting over, since helper.py changed after the interruption.\n"

    os.utime("helper.py", (0, 0))
    resumed = bench("minesweeper", "mine.py:load", **ARGUMENTS).results[0].per_episode
    assert "Resuming with 8 of 20 episodes saved" in capsys.readouterr().err
    assert np.array_equal(resumed["moves"], unbroken["moves"])
    chunks = map(json.loads, stored.read_text().split())
    assert resumed["seconds"][:8].tolist() == [seconds for chunk in chunks for seconds in chunk["seconds"]]
    assert not copy.exists()


def test_a_checkpoint_that_cannot_be_written_does_not_end_the_run(monkeypatch, capsys):
    with pytest.raises(PermissionError, match=r"cannot write checkpoints in mine\.py"):
        bench("minesweeper", "random", checkpoint_dir="mine.py")
    monkeypatch.setattr(Bars, "resume", lambda bars: Path("saved").rmdir())
    assert not bench("minesweeper", "random", **ARGUMENTS).results[0].given_up
    assert capsys.readouterr().err.count("The run goes on") == 1
