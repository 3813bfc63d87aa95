"""`arcade-envs train`: its folder, its budgets and its faults."""

import json
import shutil
import stat

import pytest
from support import BREAKOUT, MINESWEEPER, ROOT, run_python

pytest.importorskip("sb3_contrib")

from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arcade_envs.agent import Setup
from arcade_envs.baselines import load
from arcade_envs.baselines.ppo import PPOLearner
from arcade_envs.cli import main
from arcade_envs.minesweeper.recipes.ppo import VineLearner

TINY = {  # each update is 64 steps
    "minesweeper": ["--tune", "width=4", "--tune", "layers=1", "--tune", "batch_cells=1300"],
    "breakout": ["--tune", "width=4", "--tune", "games=8", "--tune", "rollout=8", "--tune", "minibatch=64"],
}
LEARNERS = {"minesweeper": VineLearner, "breakout": PPOLearner}


def train(folder, *flags, env="minesweeper"):
    return main(["train", env, "--folder", str(folder), "--episodes", "0", *TINY[env], *map(str, flags)])


def record(folder):
    return json.loads((folder / "run.json").read_text())


@pytest.fixture(scope="module", params=TINY)
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert train(folder, "--steps", 128, env=request.param) == 0
    return request.param, folder


def test_a_run_ends_with_logs_a_picture_and_an_evaluation_under_its_own_rules(tmp_path, capsys):
    assert train(tmp_path, "--steps", 1500, "--set", "mines=20", "--episodes", 20) == 0
    printed = capsys.readouterr().out
    assert all(words in printed for words in ("sees the planes", "20 episodes", "mines=20", "ppo - random"))
    assert (tmp_path / "curve.png").read_bytes().startswith(b"\x89PNG")
    ((name, curve),) = record(tmp_path)["curves"].items()
    logged = EventAccumulator(str(tmp_path)).Reload().Scalars(name)
    assert [event.step for event in logged] == [step for step, _ in curve]
    assert record(tmp_path)["env_kwargs"] == {"mines": 20}


@pytest.mark.parametrize("env", TINY)
def test_ctrl_c_saves_and_the_same_command_takes_only_the_rest(env, tmp_path, monkeypatch, capsys):
    update, seen = LEARNERS[env].update, []

    def stop_once(learner, progress):
        seen.append(progress)
        if len(seen) == 3:
            raise KeyboardInterrupt
        update(learner, progress)

    monkeypatch.setattr(LEARNERS[env], "update", stop_once)
    assert train(tmp_path, "--steps", 256, env=env) == 130
    assert "The same command carries on" in capsys.readouterr().out and record(tmp_path)["steps"] == 128
    assert train(tmp_path, "--steps", 256, env=env) == train(tmp_path, "--steps", 320, env=env) == 0
    assert seen == [0, 0.25, 0.5, 0.5, 0.75, 0.8]  # the last is of the larger budget


def test_minutes_fit_the_schedule_to_the_clock(tmp_path, monkeypatch):
    seen = []
    monkeypatch.setattr("arcade_envs.baselines.run.monotonic", lambda: 15.0 * len(seen))
    monkeypatch.setattr(VineLearner, "update", lambda _, progress: seen.append(progress))
    assert train(tmp_path, "--minutes", 1) == train(tmp_path, "--minutes", 1.25) == 0
    assert seen == [0, 0.25, 0.5, 0.75, 0.8]


@pytest.mark.parametrize("kept", [0, 0.5, 0.99])
def test_a_cut_checkpoint_gets_one_line_and_changes_nothing(trained, kept, tmp_path, capsys):
    env, folder = trained[0], shutil.copytree(trained[1], tmp_path / "run")
    (checkpoint,) = [*folder.glob("*.zip"), *folder.glob("*.pt")]
    checkpoint.write_bytes(checkpoint.read_bytes()[: int(kept * checkpoint.stat().st_size)])
    before = {path: path.read_bytes() for path in folder.iterdir()}
    assert train(folder, "--steps", 256, env=env) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert checkpoint.name in line and "cut short" in line
    assert before == {path: path.read_bytes() for path in folder.iterdir()}


def test_the_weights_have_the_file_mode_of_their_neighbours(trained):
    assert len({stat.S_IMODE(path.stat().st_mode) for path in trained[1].iterdir()}) == 1


def test_a_folder_with_another_run_is_refused(trained, capsys):
    env, folder = trained
    assert train(folder, "--seed", 1, "--tune", "learning_rate=1", env=env) == 2
    assert "holds a run with seed=0, learning_rate=" in capsys.readouterr().err


@pytest.mark.parametrize(
    ("flags", "words"),
    [
        (["--recipe", "ppo-pixels"], "cnn"),
        (["--tune", "widht=3"], "widht"),
        (["--tune", "width=wide"], "width"),
        (["--tune", "width=0"], "width"),
        (["--minutes", "-1"], "minutes"),
        (["--steps", "0"], "steps"),
        (["--set", "obs_type=grid"], "sees obs_type='planes'"),
        (["--set", "mines=81"], "mines"),
        (["--device", "abacus"], "abacus"),
    ],
)
def test_a_bad_argument_is_named_before_anything_is_written(flags, words, tmp_path, capsys):
    assert train(tmp_path / "run", *flags) == 2
    assert words in capsys.readouterr().err and not (tmp_path / "run").exists()


def test_files_of_another_version_kind_or_game_are_refused_by_name(trained, tmp_path, capsys):
    (tmp_path / "run.json").write_text(json.dumps({"version": 3}))
    assert train(tmp_path) == 2 and "format version 3" in capsys.readouterr().err
    with pytest.raises(ValueError, match="not a safetensors file"):
        load(Setup.of(MINESWEEPER), tmp_path / "run.json")
    with pytest.raises(ValueError, match="cannot play"):
        load(Setup.of(MINESWEEPER if trained[0] == "breakout" else BREAKOUT), trained[1])


def test_without_the_extra_the_error_says_what_to_install():
    script = """
import sys
sys.modules["torch"], sys.stderr = None, sys.stdout
from arcade_envs.cli import main
assert main(["train", "breakout"]) == 2
"""
    assert "the extra 'train'" in run_python("-c", script)


def test_a_script_ends_with_an_evaluation_beside_random_play(tmp_path):
    flags = ["--steps", 512, "--channels", 4, "--episodes", 20, "--folder", tmp_path]
    printed = run_python("-m", "agents.minesweeper_ppo", *flags, cwd=ROOT)
    assert all(words in printed for words in ("20 episodes", "95% interval", "minesweeper_ppo - random"))
