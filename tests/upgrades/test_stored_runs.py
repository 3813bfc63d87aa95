"""Runs, weights and models that earlier releases stored.

Each `actions.json` holds the actions that the release which wrote those files took with them.
"""

import io
import json
import shutil
import zipfile
from pathlib import Path

import pytest
from support import BREAKOUT, BREAKOUT_V0, MINESWEEPER, ROOT

pytest.importorskip("sb3_contrib")

import gymnasium as gym
import numpy as np
import safetensors.torch
import torch
from sb3_contrib import MaskablePPO
from stable_baselines3.common.policies import ActorCriticCnnPolicy
from stable_baselines3.common.save_util import load_from_zip_file

from arcade_envs.agent import Setup
from arcade_envs.baselines import train
from arcade_envs.bench import play_here
from arcade_envs.loading import arguments_for, load_agent, recorded_settings
from arcade_envs.loading.records import read_metadata, read_record

STORED = ROOT / "tests/promises/stored"
V2, V3 = STORED / "runs-v2", STORED / "runs-v3"
NARROW = """
from dataclasses import dataclass
from arcade_envs.baselines import PlainPPO

@dataclass
class Narrow(PlainPPO):
    width: int = 16
"""


@pytest.fixture(autouse=True)
def beside_the_users_recipe(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.syspath_prepend(tmp_path)
    Path("narrow.py").write_text(NARROW)


def actions_of(agent, env_id, **rules):
    policy = load_agent(str(agent), Setup.of(env_id, **rules))
    envs = gym.make_vec(env_id, 4, backend="numpy", **arguments_for(policy, env_id, rules))
    (observations, _), actions = envs.reset(seed=[0, 1, 2, 3]), []
    for step in range(20):
        actions += policy(observations, np.arange(4)).tolist()
        observations, *_ = envs.step(actions[-4:] if env_id == MINESWEEPER else [1, 2, 3, step // 3 % 4])
    return actions


def tensors_in(checkpoint):
    if checkpoint.suffix == ".pt":
        saved = torch.load(checkpoint)
        return saved["network"], saved["optimizer"]["state"]
    with zipfile.ZipFile(checkpoint) as archive:
        parts = [torch.load(io.BytesIO(archive.read(f"policy{part}.pth"))) for part in ("", ".optimizer")]
    return parts[0], parts[1]["state"]


@pytest.mark.parametrize(
    ("name", "rules"),
    [
        ("breakout-ppo", {"frameskip": 8, "lives": 1}),
        ("breakout-ppo/model.zip", {"frameskip": 8, "lives": 1}),
        ("breakout-narrow@narrow.py:Narrow", {"frameskip": 8}),
        ("breakout-ppo-pixels.safetensors", {"frameskip": 8}),
        ("breakout-ppo-features.zip", {}),
        ("minesweeper-ppo", {"mines": 8, "num_tasks": 10}),
        ("minesweeper-cnn/weights.safetensors", {}),
        ("minesweeper-dense.safetensors", {}),
        ("minesweeper-masked.safetensors", {}),
    ],
)
def test_version_2_takes_the_actions_that_it_took(name, rules):
    recorded = json.loads((V2 / "actions.json").read_text())
    expected = recorded[max((run for run in recorded if name.startswith(run)), key=len)]
    env_id = BREAKOUT if name.startswith("breakout") else MINESWEEPER
    assert actions_of(V2 / name, env_id, **rules) == list(map(int, expected.split()))


@pytest.mark.parametrize(("name", "actions"), json.loads((V3 / "actions.json").read_text()).items())
def test_version_3_takes_the_actions_that_it_took(name, actions):
    env_id = BREAKOUT if name.startswith("breakout") else MINESWEEPER
    rules = recorded_settings([V3 / name], env_id)
    assert actions_of(V3 / name, env_id, **rules) == list(map(int, actions.split()))


def test_a_zip_of_the_earlier_breakout_script_sees_the_bricks_as_it_did_in_training():
    policy = load_agent(V3 / "breakout-script.zip", Setup.of(BREAKOUT))
    seen_in_training = load_from_zip_file(V3 / "breakout-script.zip")[0]["_last_obs"]
    (enlarge,) = policy.stages.values()
    full_wall = enlarge(gym.make_vec(BREAKOUT).reset(seed=0)[0], np.zeros(1))
    assert full_wall[0, 10:18] == pytest.approx(seen_in_training[0, 10:18], rel=0.1)
    assert "bricks enlarged" in policy.description


@pytest.mark.parametrize(
    ("stored", "recipe"),
    [
        (STORED / "breakout_ppo-v1", "ppo-features"),
        *((folder / name, "ppo") for folder in (V2, V3) for name in ("breakout-ppo", "minesweeper-ppo")),
    ],
)
def test_a_run_that_had_help_says_so_and_is_not_trained_further(stored, recipe):
    folder, env_id = shutil.copytree(stored, Path("run")), read_record(stored).env_id
    assert "simulator's help" in load_agent(folder, Setup.of(env_id)).description
    with pytest.raises(ValueError, match="still plays, but cannot be trained further"):
        train(env_id, recipe, folder=folder)
    assert all(path.read_bytes() == (stored / path.name).read_bytes() for path in folder.iterdir())


def test_a_users_run_of_version_3_goes_on():
    folder, earlier = (
        shutil.copytree(V3 / "breakout-narrow", Path("run")),
        read_record(V3 / "breakout-narrow"),
    )
    options = {"folder": folder, "env_kwargs": earlier.env_kwargs, "tune": earlier.settings, "episodes": 0}
    newer = {"tune": earlier.settings | {"weight_decay": 1}}  # a setting that its release lacked
    with pytest.raises(ValueError, match="holds a run with weight_decay=0"):
        train("breakout", "narrow.py:Narrow", **options | newer)
    run = train("breakout", "narrow.py:Narrow", steps=earlier.steps + 2, **options)
    numbers = json.loads(read_metadata(folder / "checkpoint.safetensors")["numbers"])
    assert numbers["return_sums"][0] == run.record.game_steps == earlier.steps + 2


def test_the_rules_of_a_run_on_v0_hold_under_the_short_name():
    assert recorded_settings([V2 / "breakout-ppo"], BREAKOUT) == {"frameskip": 8, "lives": 1}


def test_weights_with_ataris_settings_see_four_frames_that_start_black():
    spaces = gym.spaces.Box(0, 255, (4, 84, 84), np.uint8), gym.spaces.Discrete(4)
    model = ActorCriticCnnPolicy(*spaces, lambda _: 0.0)  # 7 MB, and so not stored
    tensors = {name: tensor.clone() for name, tensor in model.state_dict().items()}
    safetensors.torch.save_file(tensors, "a.safetensors", {"run": (V2 / "breakout-atari.json").read_text()})
    policy = load_agent("a.safetensors", Setup.of(BREAKOUT))
    stacks = np.random.default_rng(0).integers(0, 256, (16, 4, 84, 84), np.uint8)
    stacks[:, 0] = 0
    actions = [policy(stacks[:, frame, :, :, None], np.arange(16)) for frame in (1, 2, 3)]
    assert actions[-1].tolist() == model.predict(stacks, deterministic=True)[0].tolist()


def test_weights_of_version_1_still_win():
    policy = load_agent(STORED / "minesweeper_ppo-v1.safetensors", Setup.of(MINESWEEPER))
    assert play_here(policy, MINESWEEPER, {}, 40).mean() > 0.7


def test_a_folder_of_version_1_that_was_left_halfway_plays_from_its_checkpoint():
    folder = STORED / "breakout_ppo-v1"
    assert actions_of(folder, BREAKOUT) == actions_of(folder / "model.zip", BREAKOUT)

    folder, envs = STORED / "minesweeper_ppo-v1", gym.make_vec(MINESWEEPER, 8)
    envs.reset(seed=0)
    planes, *_, info = envs.step(np.arange(8) * 10)
    model = MaskablePPO.load(folder / "model.zip")
    expected, _ = model.predict(planes, action_masks=info["action_mask"], deterministic=True)
    assert load_agent(folder, Setup.of(MINESWEEPER))(planes, np.arange(8)).tolist() == expected.tolist()

    dense = actions_of(V2 / "minesweeper-dense.safetensors", MINESWEEPER)
    assert len(actions_of(STORED / "minesweeper_cnn-v1", MINESWEEPER)) == len(dense)


@pytest.mark.parametrize(
    ("stored", "recipe", "rules", "steps"),
    [
        (V2 / "breakout-narrow", "narrow.py:Narrow", {"frameskip": 8}, 131_072),
        (V2 / "minesweeper-cnn", "cnn", {}, 2),
    ],
)
def test_a_stored_run_resumes_whole_and_goes_on(stored, recipe, rules, steps, monkeypatch):
    monkeypatch.setattr("arcade_envs.baselines.run.LONGEST_GAME", 10)
    folder, earlier = shutil.copytree(stored, Path("run")), read_record(stored)
    env = "breakout" if earlier.env_id == BREAKOUT_V0 else "minesweeper"
    options = {"folder": folder, "env_kwargs": rules, "tune": earlier.settings, "episodes": 0}
    train(env, recipe, steps=steps, **options)

    network, optimizer = tensors_in(*stored.glob("*.zip"), *stored.glob("*.pt"))
    saved = safetensors.torch.load((folder / "checkpoint.safetensors").read_bytes())
    sums = [saved.pop(name).sum() for name in list(saved) if name.startswith("network/")]
    assert sorted(sums) == sorted(tensor.sum() for tensor in network.values())
    state = {f"{number}/{name}": each[name] for number, each in optimizer.items() for name in each}
    torch.testing.assert_close(saved, state, rtol=0, atol=0)
    record = read_record(folder)
    assert (record.version, record.env_id, record.env_kwargs) == (4, earlier.env_id, rules)
    assert (record.steps, record.game_steps, record.signals) == (steps, None, earlier.signals)
    assert train(env, recipe, steps=steps + 2, **options).record.steps == steps + 2


class Trap:
    def __reduce__(self):
        return Path.touch, (Path("sprung"),)


@pytest.mark.parametrize(
    ("name", "recipe"), [("breakout-narrow", "narrow.py:Narrow"), ("minesweeper-cnn", "cnn")]
)
def test_a_stored_checkpoint_runs_no_code(name, recipe):
    folder, earlier = shutil.copytree(V2 / name, Path("run")), read_record(V2 / name)
    torch.save(Trap(), trap := io.BytesIO())
    if name == "breakout-narrow":
        with zipfile.ZipFile(folder / "model.zip", "w") as archive:
            archive.writestr("policy.pth", trap.getvalue())
    else:
        (folder / "checkpoint.pt").write_bytes(trap.getvalue())
    with pytest.raises(ValueError, match="damaged"):
        train(
            name.partition("-")[0],
            recipe,
            folder=folder,
            env_kwargs=earlier.env_kwargs,
            tune=earlier.settings,
        )
    assert not Path("sprung").exists()
