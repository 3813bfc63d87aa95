"""A replay must give the very steps that the environment gave."""

import copy
import itertools
import shutil

import gymnasium as gym
import numpy as np
import pytest
from support import BREAKOUT, MINESWEEPER, assert_same, play, random_actions

from arcade_envs.registry import ENV_IDS, game_spec
from arcade_envs.replay import Recorder, load_replay


def make(env_id=MINESWEEPER, **arguments):
    short = {"lives": 1, "level": 12, "frameskip": 8} if game_spec(env_id).metric == "score" else {}
    return gym.make(env_id, backend="numpy", **short | arguments)


def replays_in(folder):
    return [load_replay(path) for path in sorted(folder.iterdir())]


def steps_in(folder):
    return [tuple(step) for replay in replays_in(folder) for step in replay.play(replay.make_env())]


def test_unseeded_games_play_back_exactly(env_id, tmp_path):
    with Recorder(make(env_id), tmp_path) as env:
        env.reset()
        steps = [result for result in play(env, random_actions(env, 60)) if len(result) == 5]
    assert_same(steps_in(tmp_path), steps)
    assert len(replays_in(tmp_path)) == 1 + sum(step[2] or step[3] for step in steps[:-1])


def test_sticky_actions_and_other_observations_play_back(tmp_path):
    with Recorder(make(BREAKOUT, repeat_action_probability=0.5, obs_type="pixels"), tmp_path) as env:
        env.reset()
        steps = [result for result in play(env, random_actions(env, 30)) if len(result) == 5]
    assert_same(steps_in(tmp_path), steps)


@pytest.mark.parametrize(
    ("env_id", "arguments", "difficulty"),
    [
        (MINESWEEPER, {"num_tasks": 5, "start_task": 7}, {"mines": 4}),
        (BREAKOUT, {"obs_type": "pixels", "frame_stack": 3}, {"lives": 2}),
        (
            ENV_IDS["walls"],
            {"num_tasks": 9, "wall": np.eye(6, 8, dtype=int)},
            {"wall": "random", "ball_speed": 2},
        ),
    ],
    ids=["minesweeper", "breakout", "walls"],
)
def test_tasks_curricula_stacks_and_resampling_play_back(env_id, arguments, difficulty, tmp_path):
    steps = []
    with Recorder(make(env_id, **arguments), tmp_path) as env:
        env.reset(seed=2)
        for index, action in enumerate(random_actions(env, 45)):
            if index == 1:
                env.unwrapped.configure(**difficulty)
            if index % 4 == 2:
                env.unwrapped.resample(index)
            steps += play(env, [action])[:1]
    assert_same(steps_in(tmp_path), steps)
    assert len(replays_in(tmp_path)) > 1


@pytest.mark.parametrize(("recorded", "wanted"), [(1, 3), (4, 2), (4, 1)])
def test_a_game_plays_back_with_another_frame_stack(recorded, wanted, tmp_path):
    def steps_of(env):
        with env:
            env.reset(seed=0)
            steps = [env.step(action) for action in (1, 2, 2)]
            env.unwrapped.configure(lives=2)
            return steps + [env.step(action) for action in (3, 3)]

    steps_of(Recorder(make(BREAKOUT, obs_type="pixels", frame_stack=recorded), tmp_path))
    (replay,) = replays_in(tmp_path)
    played = [tuple(step) for step in replay.play(replay.make_env(frame_stack=wanted))]
    assert_same(played, steps_of(make(BREAKOUT, obs_type="pixels", frame_stack=wanted)))


class Spy(gym.Wrapper):
    def __init__(self, env):
        super().__init__(env)
        self.steps = []

    def step(self, action):
        self.steps.append(super().step(action))
        return self.steps[-1]


@pytest.mark.parametrize(
    "wrap",
    [
        gym.wrappers.Autoreset,
        lambda env: gym.wrappers.Autoreset(gym.wrappers.TimeLimit(env, 2)),
        lambda env: gym.wrappers.Autoreset(gym.wrappers.MaxAndSkipObservation(env, 2)),
        lambda env: gym.wrappers.Autoreset(gym.wrappers.TransformAction(env, lambda cell: 80 - cell, None)),
    ],
    ids=["autoreset", "time limit", "repeated actions", "changed actions"],
)
def test_wrappers_below_the_recorder_do_not_mislead_it(wrap, tmp_path):
    spy = Spy(make())
    with Recorder(wrap(spy), tmp_path) as env:
        env.reset()
        for action in random_actions(env, 40):
            env.step(action)
    assert_same(steps_in(tmp_path), spy.steps)
    assert len(replays_in(tmp_path)) > 2


def test_each_slot_of_a_vector_env_records_into_one_folder(tmp_path):
    wrappers = [lambda env: Recorder(env, tmp_path)]
    envs = gym.make_vec(MINESWEEPER, 3, vectorization_mode="sync", wrappers=wrappers, backend="numpy")
    envs.reset(seed=1)
    results = [envs.step(actions) for actions in random_actions(envs, 20, 3)]
    assert len(replays_in(tmp_path)) == sum(result[2].sum() for result in results) > 3
    with pytest.raises(TypeError, match="vectorization_mode"):
        Recorder(gym.make_vec(MINESWEEPER, 3, backend="numpy"), tmp_path)


def test_states_that_are_set_during_a_game_play_back(tmp_path):
    with Recorder(make(BREAKOUT), tmp_path) as env:
        env.reset()
        saved = env.unwrapped.get_state() | {"lives": 5}
        env.unwrapped.set_state(saved)
        steps = [env.step(action) for action in (1, 2, 2)]
        env.unwrapped.set_state(saved | {"score": 70})
        with pytest.raises(ValueError, match="action"):
            env.step(99)
        steps += [env.step(action) for action in (3, 1)]
        env.unwrapped.set_state(saved)
    assert_same(steps_in(tmp_path), steps)
    assert list(replays_in(tmp_path)[0].edits) == [3]


def test_it_keeps_times_and_names_and_ignores_steps_after_the_end(tmp_path):
    ticks = itertools.count(100, 0.25)
    env = Recorder(make(rows=1, cols=4, mines=1), tmp_path, player="模型 [b]", clock=lambda: next(ticks))
    env.reset(options={"board": [[0, 0, 1, 0]]})
    for action in (1, 1, 2, 3):
        env.step(action)
    env.close()
    (replay,) = replays_in(tmp_path)
    assert (replay.actions, replay.times, replay.player) == ([1, 1, 2], [0, 0.25, 0.5], "模型 [b]")


@pytest.mark.parametrize(("env_id", "difficulty"), [(MINESWEEPER, {"mines": 20}), (BREAKOUT, {"lives": 2})])
def test_a_finished_game_that_is_changed_and_stepped_makes_no_replay(env_id, difficulty, tmp_path):
    with Recorder(make(env_id), tmp_path) as env:
        env.reset(seed=0)
        actions = iter(random_actions(env, 500))
        while not env.step(next(actions))[2]:
            pass
        for change in (lambda game: game.configure(**difficulty), lambda game: game.resample(1)):
            change(env.unwrapped)
            env.step(1)
        env.reset()
        env.step(1)
    first, second = replays_in(tmp_path)
    assert len(first.actions) > 1 and second.actions == [1]


def test_a_failed_recording_does_not_end_the_game(tmp_path, caplog):
    env = Recorder(make(), folder := tmp_path / "games")
    shutil.rmtree(folder)
    folder.write_text("in the way")
    env.reset(seed=0)
    assert len(play(env, random_actions(env, 30))) > 30
    assert "This game is not recorded" in caplog.text
    with pytest.raises(OSError, match="cannot record into"):
        Recorder(make(), folder)


def test_a_recorded_env_can_be_copied_and_made_from_its_spec(tmp_path):
    env = Recorder(make(), tmp_path)
    for other in (copy.deepcopy(env), gym.make(env.spec)):
        other.reset()
        other.step(40)
        other.close()
    assert [replay.actions for replay in replays_in(tmp_path)] == [[40], [40]]
