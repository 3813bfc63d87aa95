"""`arcade-envs train`: its folder, its budgets, its figures and its faults."""

import copy
import dataclasses
import errno
import json
import shutil
import stat
from pathlib import Path

import pytest
from support import BREAKOUT, MINESWEEPER, run_python

pytest.importorskip("sb3_contrib")

import safetensors.torch
import torch
from tensorboard.backend.event_processing.event_accumulator import EventAccumulator

from arcade_envs import baselines
from arcade_envs.agent import Setup
from arcade_envs.baselines import Run, load
from arcade_envs.baselines.ppo import PPO
from arcade_envs.baselines.training import Training
from arcade_envs.bench import play_here
from arcade_envs.cli import main
from arcade_envs.loading import load_agent, recorded_settings
from arcade_envs.loading.records import read_metadata
from arcade_envs.minesweeper.recipes.ppo import BoardPPO
from arcade_envs.random import derive_seed
from arcade_envs.suite import PROBLEMS
from arcade_envs.suite.curves import Curve

TINY = {  # each update is 64 steps
    "minesweeper": {"width": 4, "layers": 1, "games": 8, "rollout": 8},
    "breakout": {"width": 4, "games": 8, "rollout": 8, "minibatch": 64},
}
RECIPES = """
from dataclasses import dataclass
from pathlib import Path

import numpy as np
import torch

from arcade_envs.baselines import PlainPPO, Recipe

Path("imported").touch()

@dataclass
class Narrow(PlainPPO):
    width: int = 4
    games: int = 8

@dataclass
class Own(Narrow):
    def network(self, setup):
        return super().network(setup)

@dataclass
class Untyped(Narrow):
    weight_decay = 0.5

class Counter:
    checkpoint, steps, network = "count.txt", 0, torch.nn.Linear(1, 1)

    def start(self, seed): ...
    def update(self, progress): self.steps += 30
    def figures(self): return {"count": self.steps}
    def save(self, path): path.write_text(str(self.steps))
    def restore(self, path): self.steps = int(path.read_text())

@dataclass
class Counting(Recipe):
    sees = "nothing"

    def default_steps(self, setup): return 100
    def learner(self, setup, device): return Counter()

    def player(self, setup, tensors):
        play = lambda observations, episodes: np.zeros(len(episodes), int)
        play.obs_type = "state"
        return play
"""


@pytest.fixture(autouse=True)
def quick(tmp_path, monkeypatch):
    """Each test has an empty working folder. Only some of them draw the picture, which is slow."""
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    monkeypatch.setattr("arcade_envs.baselines.training.draw_curves", lambda *_: None)
    monkeypatch.setattr("arcade_envs.baselines.run.CURVE_GAMES", {"win_rate": 20, "score": 2})
    Path("recipes.py").write_text(RECIPES)


def train(*flags, env="minesweeper", folder="run"):
    tune = [f"--tune={key}={value}" for key, value in TINY[env].items()]
    return main(["train", env, "--folder", str(folder), "--episodes", "0", *tune, *map(str, flags)])


def record(folder="run"):
    return json.loads(Path(folder, "run.json").read_text())


def checkpoint_of(folder):
    return safetensors.torch.load(Path(folder, "checkpoint.safetensors").read_bytes())


def contents(folder):
    return {path.name: path.read_bytes() for path in Path(folder).iterdir()}


@pytest.fixture(scope="module", params=TINY)
def trained(request, tmp_path_factory):
    folder = tmp_path_factory.mktemp("run")
    assert train("--steps", 128, env=request.param, folder=folder) == 0
    return request.param, folder


def test_a_run_in_a_folder_called_ppo_is_evaluated_on_its_own_and_on_unseen_tasks(capsys):
    rules = ["--set", "first_click=zero", "--set", "num_tasks=10"]
    assert train("--steps", 64, *rules, "--episodes", 5, folder="./ppo") == 0
    _, own, unseen = capsys.readouterr().out.split("\nOn ")
    assert own.startswith("its training tasks") and "num_tasks=10" in own
    assert unseen.startswith("unseen tasks") and "num_tasks" not in unseen
    for report in (own, unseen):
        assert all(words in report for words in ("5 episodes", "first_click=zero", "ppo - random"))
        assert "shipped" not in report and str(Path("ppo/weights.safetensors")) in report
    assert set(record("ppo")["curves"]) == {"win rate: its training tasks", "win rate: unseen tasks"}

    for name in ("./ppo", Path("ppo"), "ppo/weights.safetensors"):
        assert load_agent(name, Setup.of(MINESWEEPER)).files[0] == Path("ppo/weights.safetensors")
        assert recorded_settings([name], MINESWEEPER) == {"first_click": "zero"}
    assert load_agent("ppo", Setup.of(MINESWEEPER)).files[0].parent == baselines.WEIGHTS
    assert recorded_settings(["ppo"], MINESWEEPER) == {}
    assert recorded_settings(["./ppo"], MINESWEEPER, ["start_task"])["num_tasks"] == 10
    Path("ppo/run.json").unlink()  # the weights alone still play, and by the same rules
    assert recorded_settings(["./ppo"], MINESWEEPER) == {"first_click": "zero"}


def test_the_curve_is_the_score_of_real_games_in_the_record_the_log_and_the_picture(trained):
    env, folder = trained
    ((name, curve),) = record(folder)["curves"].items()
    assert [step for step, _ in curve] == [0, 64, 128]
    policy = load(Setup.of(record(folder)["env_id"]), folder)
    scores = play_here(policy, env, {}, 200 if env == "minesweeper" else 10, derive_seed(0, 3))
    assert curve[-1][1] == pytest.approx(scores.mean())
    logged = EventAccumulator(str(folder)).Reload().Scalars(name)
    assert [[event.step, pytest.approx(event.value)] for event in logged] == curve
    assert (folder / "curve.png").read_bytes().startswith(b"\x89PNG")


@pytest.mark.parametrize("env", TINY)
def test_the_number_of_points_on_the_curve_does_not_change_the_run(env, monkeypatch):
    for folder, share in ("few", -1), ("many", 1e9):
        monkeypatch.setattr("arcade_envs.baselines.training.EVALUATION_SHARE", share)
        assert train("--steps", 512, env=env, folder=folder) == 0
    assert [len(*record(folder)["curves"].values()) for folder in ("few", "many")] == [5, 9]
    torch.testing.assert_close(checkpoint_of("few"), checkpoint_of("many"), rtol=0, atol=0)


@pytest.mark.parametrize("env", TINY)
@pytest.mark.parametrize("steps", [1, 93])
def test_a_budget_of_steps_is_spent_exactly(env, steps):
    assert train("--steps", steps, env=env) == 0
    assert record()["steps"] == steps == record()["game_steps"]


@pytest.mark.parametrize("env", TINY)
def test_ctrl_c_saves_and_the_same_command_takes_only_the_rest(env, monkeypatch, capsys):
    update, seen = PPO.update, []

    def stop_once(learner, progress):
        seen.append(progress)
        if len(seen) == 3:
            raise KeyboardInterrupt
        update(learner, progress)

    monkeypatch.setattr(PPO, "update", stop_once)
    assert train("--steps", 256, env=env) == 130
    assert "The same command carries on" in capsys.readouterr().out and record()["steps"] == 128
    halfway = record()["game_steps"]
    assert train("--steps", 256, env=env) == train("--steps", 320, env=env) == 0
    assert seen == [0, 0.25, 0.5, 0.5, 0.75, 0.8]  # the last is of the larger budget
    assert record()["game_steps"] > 1.5 * halfway


@pytest.mark.parametrize("name", ["transfer", "breakout-pixels", "targets-8"])
def test_a_run_on_a_problem_stores_its_curve_and_resumes(name, monkeypatch):
    short = {"mines": 2} if name == "transfer" else {"max_frames": 600}
    rules = PROBLEMS[name].test_kwargs | short
    problem = dataclasses.replace(PROBLEMS[name], name="mine", steps=512, episodes=5, test_kwargs=rules)
    options = {"problem": problem, "seed": 7, "tune": {"width": 4, "games": 8, "rollout": 8}}
    update, stops = PPO.update, [0.625]

    def stop_once(learner, progress):
        if progress in stops:
            raise KeyboardInterrupt(stops.pop())
        update(learner, progress)

    monkeypatch.setattr(PPO, "update", stop_once)
    with pytest.raises(KeyboardInterrupt):
        baselines.train(**options)
    run = baselines.train(**options)
    curve = Curve.read(*run.folder.glob("*.curve.json"))
    assert [point.steps for point in curve.points] == [0, 128, 256, 384, 512]
    assert (curve.method, curve.seed) == (f"{run.name} games=8, rollout=8, width=4", 7)
    scores = play_here(load(run.setup, run.folder), problem.env_id, rules, 5, problem.test_seed(7))
    assert curve.points[-1].score == scores.mean()
    with pytest.raises(ValueError, match="holds a run with problem=mine"):
        baselines.train(
            **options | {"problem": dataclasses.replace(problem, name="other")}, folder=run.folder
        )


def test_a_setting_that_is_tuned_to_its_default_does_not_rename_the_method():
    for tune, method in ({"learning_rate": BoardPPO.learning_rate}, "PPO"), ({"width": 4}, "ppo width=4"):
        assert Run(PROBLEMS["logic"], None, 0, None, {}, tune).method == method


def test_a_run_is_not_scored_by_a_changed_definition_of_its_problem():
    mine = dataclasses.replace(PROBLEMS["odds"], name="mine", steps=8, episodes=2)
    before = contents(baselines.train(problem=mine, tune=TINY["minesweeper"]).folder)
    with pytest.raises(ValueError, match="another definition"):
        baselines.train(problem=dataclasses.replace(mine, episodes=4), tune=TINY["minesweeper"])
    with pytest.raises(ValueError, match="a name of its own"):
        baselines.train(problem=dataclasses.replace(mine, name="odds"))
    assert [contents(folder) for folder in Path("runs").iterdir()] == [before]


def test_a_problem_and_a_game_of_one_name_have_folders_of_their_own():
    game, problem = (Run(games, None, 0, None, {}, {}) for games in (BREAKOUT, PROBLEMS["breakout"]))
    assert game.folder != problem.folder


def test_a_large_board_is_practised_on_a_small_one_but_never_in_the_suite(capsys):
    large = dataclasses.replace(PROBLEMS["expert"], name="large", train_kwargs=PROBLEMS["expert"].test_kwargs)
    for games, board in ("ArcadeEnvs/MinesweeperExpert-v0", (9, 9)), (large, (16, 30)):
        run = Run(games, None, 0, None, {}, TINY["minesweeper"])
        with run.opened():
            assert Training(run, torch.device("cpu")).learner.inputs.shape[2:] == board
    assert capsys.readouterr().out.count("It practises with rows=9, cols=9, mines=17.") == 1


@pytest.mark.parametrize("files_in_place", [1, 2, 3])
def test_a_kill_in_the_first_save_leaves_a_folder_that_goes_on(files_in_place, monkeypatch):
    replace, done = Path.replace, []

    def until_killed(draft, target):
        if len(done) == files_in_place:
            raise SystemExit
        done.append(replace(draft, target))

    with monkeypatch.context() as patch, pytest.raises(SystemExit):
        patch.setattr(Path, "replace", until_killed)
        baselines.train("minesweeper", steps=64, folder="run", tune=TINY["minesweeper"])
    assert train("--steps", 64) == 0 and record()["steps"] == 64


def test_a_checkpoint_that_was_read_is_not_mapped_since_windows_could_not_replace_it(trained):
    folder = shutil.copytree(trained[1], Path("run"))
    run = Run(record()["env_id"], None, 0, folder, {}, TINY[trained[0]])
    state = Training(run, torch.device("cpu")).learner.optimizer.state_dict()["state"]
    before, path = copy.deepcopy(state), folder / "checkpoint.safetensors"
    with path.open("r+b") as file:
        file.write(bytes(path.stat().st_size))
    torch.testing.assert_close(state, before, rtol=0, atol=0)
    assert state


def test_minutes_fit_the_schedule_to_the_clock_and_are_not_overshot(monkeypatch):
    seen = []
    monkeypatch.setattr("arcade_envs.baselines.training.monotonic", lambda: 12.0 * len(seen))
    monkeypatch.setattr(PPO, "update", lambda _, progress: seen.append(progress))
    assert train("--minutes", 1) == train("--minutes", 1) == 0
    assert seen == [0, 0.2, 0.4] and record()["seconds"] == 36
    assert train("--minutes", 1.25) == 0
    assert seen[3:] == [0.48, 0.64] and record()["seconds"] == 60


def test_plain_ppo_keeps_its_reward_scale_when_it_resumes():
    for steps in (256, 264):
        baselines.train("breakout", "recipes.py:Narrow", steps=steps, folder="run", episodes=0)
    assert json.loads(read_metadata(Path("run/checkpoint.safetensors"))["numbers"])["return_sums"][0] == 264


def test_a_recipe_with_a_learner_of_its_own_resumes_and_stops_short_of_its_budget():
    for steps, reached in (None, 90), (None, 90), (150, 150):
        run = baselines.train("breakout", "recipes.py:Counting", steps=steps, folder="run", episodes=0)
        assert (run.record.steps, run.record.game_steps) == (reached, None)
    assert run.record.signals["count"][-1] == [150, 150]


def test_weights_import_only_the_recipe_that_the_user_names():
    for name in ("Narrow", "Own"):
        baselines.train("breakout", f"recipes.py:{name}", steps=8, folder=name, episodes=0)
    Path("imported").unlink()
    Path("recipes.py").write_text(RECIPES + "# edited, and so imported anew")
    assert load_agent("Narrow", Setup.of(BREAKOUT)).obs_type == "centred"  # it only changes settings
    for name in ("Own", "Own/weights.safetensors"):
        with pytest.raises(ValueError, match=r"name it: 'Own.*@recipes.py:Own'"):
            load_agent(name, Setup.of(BREAKOUT))
    assert not Path("imported").exists()
    assert "Own, which sees" in load_agent("Own@recipes.py:Own", Setup.of(BREAKOUT)).description


@pytest.mark.parametrize("argument", ["max_episode_steps=3", "reward_miss=-9", "obs_type=state", "lives=1"])
def test_plain_ppo_honours_and_records_the_games_arguments(argument):
    flags = ["--recipe", "recipes.py:Narrow", "--steps", 256, "--set", "frameskip=40"]
    assert train(*flags, env="breakout", folder="usual") == 0
    assert train(*flags, "--set", argument, env="breakout") == 0
    assert "=".join(map(str, record()["env_kwargs"].popitem())).removesuffix(".0") == argument
    assert not torch.equal(*(checkpoint_of(folder)["network/critic.4.weight"] for folder in ("usual", "run")))
    assert load(Setup.of(BREAKOUT), "run").obs_type == ("state" if "state" in argument else "centred")


@pytest.mark.parametrize("kept", [0, 0.99])
def test_a_cut_checkpoint_gets_one_line_and_changes_nothing(trained, kept, capsys):
    checkpoint = shutil.copytree(trained[1], Path("run")) / "checkpoint.safetensors"
    checkpoint.write_bytes(checkpoint.read_bytes()[: int(kept * checkpoint.stat().st_size)])
    before = contents("run")
    assert train("--steps", 256, env=trained[0]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert checkpoint.name in line and "cut short" in line and before == contents("run")


@pytest.mark.parametrize("files_that_fit", [0, 1])
def test_a_full_disk_gets_one_line_and_keeps_the_last_save(trained, files_that_fit, monkeypatch, capsys):
    before, write, written = contents(shutil.copytree(trained[1], "run")), Path.write_bytes, []

    def until_full(path, data):
        written.append(write(path, data[: None if len(written) < files_that_fit else 10]))
        if len(written) > files_that_fit:
            raise OSError(errno.ENOSPC, "No space left on device")

    monkeypatch.setattr(Path, "write_bytes", until_full)
    assert train("--steps", 256, env=trained[0]) == 2
    (line,) = capsys.readouterr().err.splitlines()
    assert ".safetensors: No space left" in line and before == contents("run")


def test_a_second_run_is_refused_the_folder_under_any_spelling(capsys):
    with Run(MINESWEEPER, "ppo", 0, "run", {}, {}).opened():
        Path("link").symlink_to("run")
        for spelling in ("run", "link", "run/../run/", Path("run").absolute()):
            assert train(folder=spelling) == 2
            assert "another run is using" in capsys.readouterr().err
    assert contents("run") == {} and train("--steps", 1) == 0


def test_a_folder_with_another_run_is_refused(trained, capsys):
    env, folder = trained
    assert train("--seed", 1, "--tune", "learning_rate=1", env=env, folder=folder) == 2
    assert "holds a run with seed=0, learning_rate=" in capsys.readouterr().err
    Path("model.zip").touch()
    assert train(env=env, folder=".") == 2 and "model.zip is from another run" in capsys.readouterr().err


def test_an_older_checkpoint_is_refused_and_the_weights_stay(capsys):
    assert train("--steps", 64) == 0
    older = contents("run")["checkpoint.safetensors"]
    assert train("--steps", 128) == 0 and "already has 64 steps" in capsys.readouterr().out
    Path("run/checkpoint.safetensors").write_bytes(older)
    before = contents("run")
    assert train("--steps", 192) == 2 and "older than the run" in capsys.readouterr().err
    assert contents("run") == before


def test_a_run_that_diverges_stops_and_keeps_its_last_save(capsys):
    assert train("--steps", 6400, "--tune", "width=16", "--tune", "weight_decay=1e6") == 2
    assert "diverged" in capsys.readouterr().err
    assert all(tensor.isfinite().all() for tensor in checkpoint_of("run").values())


def test_the_weights_have_the_file_mode_of_their_neighbours(trained):
    assert len({stat.S_IMODE((trained[1] / name).stat().st_mode) for name in contents(trained[1])}) == 1


@pytest.mark.parametrize(
    ("env", "flags", "words"),
    [
        ("minesweeper", "--recipe ppo-pixels", "cnn"),
        ("minesweeper", "--tune widht=3", "widht"),
        ("minesweeper", "--tune width=wide", "width"),
        ("minesweeper", "--tune width=0", "width"),
        ("minesweeper", "--minutes -1", "minutes"),
        ("minesweeper", "--steps 0", "steps"),
        ("minesweeper", "--set obs_type=grid", "sees obs_type='planes'"),
        ("minesweeper", "--set mines=81", "mines"),
        ("minesweeper", "--device abacus", "abacus"),
        ("minesweeper", "--set reward_win=5", "decides reward_win"),
        ("minesweeper", "--set backend=numpy", "decides backend"),
        ("minesweeper", "--recipe cnn --set mines=5", "decides mines"),
        ("breakout", "--recipe recipes.py:Untyped", "weight_decay counts only with a type"),
        ("breakout", "--problem logic", "fixes the game"),
        ("", "", "name a game or a problem"),
        ("", "--problem logik", "logic"),
        ("", "--problem logic --set mines=3", "fixes the game"),
        ("", "--problem logic --minutes 1", "counts in steps"),
        ("", "--problem logic --steps 999999999", "steps"),
        ("", "--problem logic --recipe cnn", "taught"),
        ("", "--problem breakout-pixels --recipe ppo", "sees 'state'"),
        ("breakout", "--recipe ppo-features --set reward_hit=1", "decides reward_hit"),
        ("breakout", "--recipe ppo-pixels --set frame_stack=4", "frame_stack"),
        ("breakout", "--tune minibatch=1", "minibatch"),
    ],
)
def test_a_bad_argument_is_named_before_anything_is_written(env, flags, words, capsys):
    assert main(["train", *env.split(), *flags.split()]) == 2
    assert words in capsys.readouterr().err and not Path("runs").exists()


def test_files_of_another_version_kind_or_game_are_refused_by_name(trained, capsys):
    damaged = record(trained[1]) | {"env_kwargs": 5}
    for fields, words in ({"version": 5}, "format version 5"), (damaged, "env_kwargs cannot be 5"):
        Path("run.json").write_text(json.dumps(fields))
        assert train(folder=".") == 2 and words in capsys.readouterr().err
    with pytest.raises(ValueError, match="not a safetensors file"):
        load(Setup.of(MINESWEEPER), "run.json")
    with pytest.raises(ValueError, match="cannot play"):
        load(Setup.of(MINESWEEPER if trained[0] == "breakout" else BREAKOUT), trained[1])


def test_the_default_device_is_any_accelerator(monkeypatch):
    devices = []
    monkeypatch.setattr(torch.accelerator, "current_accelerator", lambda **_: torch.device("mps"))
    monkeypatch.setattr(Training, "__init__", lambda _, run, device: devices.append(device.type))
    monkeypatch.setattr(Training, "spend", lambda *_: None)
    assert train() == 0 and devices == ["mps"]


def test_without_the_extra_the_error_says_what_to_install():
    script = """
import sys
sys.modules["torch"], sys.stderr = None, sys.stdout
from arcade_envs.cli import main
assert main(["train", "breakout"]) == 2
"""
    assert "the extra 'train'" in run_python("-c", script, cwd=Path(__file__).parents[2])
