"""Task sets, walls, frame stacks and trained runs in `bench`, against plain loops over `gym.make`."""

from pathlib import Path

import gymnasium as gym
import numpy as np
import pytest

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.bench import Agent, bench, episode_seed, load_report
from arcade_envs.cli import main
from arcade_envs.loading import load_agent
from arcade_envs.replay import load_replay

MINESWEEPER = ENV_IDS["minesweeper"]


def plain_loop(env, policy, episodes, **settings):
    """The steps and the last info of each episode."""
    env, games = gym.make(ENV_IDS[env], obs_type=policy.obs_type, **settings), []
    for episode in range(episodes):
        (observation, info), over, cut, steps = env.reset(seed=episode_seed(0, episode)), False, False, 0
        while not (over or cut):
            observation, _, over, cut, info = env.step(policy(observation[None], np.array([episode]))[0])
            steps += 1
        games.append((steps, info))
    return games


def figures(result):
    return list(zip(result.per_episode["moves"], result.per_episode["score"], strict=True))


@pytest.mark.parametrize(
    ("env", "agent", "measured", "rules"),
    [
        ("minesweeper", "safest", "is_success", {}),
        ("walls", "follow", "score", {"max_frames": 800, "paddle_width": 120}),
    ],
)
def test_a_task_set_gives_the_games_of_those_tasks(env, agent, measured, rules, capsys):
    settings = {**rules, "num_tasks": 3, "start_task": 200}
    options = [f"--set={key}={value}" for key, value in settings.items()]
    options += ["--episodes=12", "--workers=1", "--json=out.json", "--record=games"]
    assert main(["bench", env, "--agent", agent, *options]) == 0
    assert "num_tasks=3, start_task=200" in capsys.readouterr().out
    games = plain_loop(env, load_agent(agent, Setup.of(ENV_IDS[env], **settings)), 12, **settings)
    assert figures(load_report("out.json").results[0]) == [(steps, info[measured]) for steps, info in games]
    assert {info["task"] for _, info in games} == {200, 201, 202}
    load_replay(f"games/{agent}-seed0-11.replay").check()


def test_each_entrant_has_its_own_frame_stack():
    def looking(shape, **attributes):
        def load(setup):
            def policy(frames, episodes):
                assert frames.shape[1:] == shape
                return frames.reshape(len(frames), -1)[:, ::7].sum(axis=1, dtype=int) % 4

            vars(policy).update(obs_type="pixels", **attributes)
            return policy

        return load

    factories = looking((4, 84, 84)), looking((2, 84, 84), frame_stack=2), looking((84, 84, 1), frame_stack=1)
    entrants = [*map(Agent, factories), "planner", "random"]
    report = bench(
        "breakout", entrants, episodes=3, env_kwargs={"frame_stack": 4, "max_frames": 600}, workers=1
    )
    assert not any(result.failures for result in report.results)
    games = plain_loop("breakout", factories[0](None), 3, frame_stack=4, max_frames=600)
    assert figures(report.results[0]) == [(steps, info["score"]) for steps, info in games]


def test_the_report_names_an_entrant_that_does_not_see_the_observation_that_was_set():
    for obs_type, is_named in ("pixels", True), ("state", False):
        report = bench("breakout", "follow", episodes=1, env_kwargs={"obs_type": obs_type, "max_frames": 8})
        assert ("follow: sees state" in str(report)) == is_named


def test_a_run_plays_its_own_rules_on_unseen_tasks_under_a_name_like_a_recipes(capsys):
    pytest.importorskip("torch")
    from arcade_envs.baselines import train

    rules = {"rows": 4, "cols": 5, "mines": 2}
    train("minesweeper", steps=1, folder="ppo", env_kwargs=rules | {"num_tasks": 2}, episodes=0)
    policy = load_agent("ppo/weights.safetensors", Setup.of(MINESWEEPER, **rules))
    expected = [(steps, info["is_success"]) for steps, info in plain_loop("minesweeper", policy, 12, **rules)]
    for run in Path("ppo"), "./ppo", "ppo/weights.safetensors":
        report = bench("minesweeper", [run, "ppo"], episodes=12, batch_size=1)
        own, shipped = (entrant["description"] for entrant in report.settings["entrants"])
        assert "weights.safetensors" in own
        assert "the shipped expert-ppo.safetensors" in shipped
        assert figures(report.results[0]) == expected != figures(report.results[1])
        assert "\nrows=4, cols=5, mines=2, first_click=safe\n" in str(report)

    command = ["bench", "minesweeper", "--agent=./ppo", "--episodes=1"]
    assert main([*command, "--set=mines=3", "--set=num_tasks=2"]) == 0
    assert "rows=4, cols=5, mines=3, first_click=safe, num_tasks=2" in capsys.readouterr().out
    for name in "run.json", "weights.safetensors":
        assert main([*command, f"--json=ppo/{name}"]) == 2
        assert "would overwrite the input" in capsys.readouterr().err
