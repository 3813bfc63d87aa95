"""Replays as a Minari dataset."""

import os
import shutil
import warnings
from collections.abc import Iterable, Iterator
from pathlib import Path
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs._util.extras import needs_extra
from arcade_envs.registry import game_spec
from arcade_envs.replay.record import Replay
from arcade_envs.replay.storage import load_replay, replay_files

Source = Replay | str | os.PathLike[str]


def to_minari(replays: Source | Iterable[Source], dataset_id: str, **env_kwargs: Any) -> Any:
    """A local `MinariDataset` with one episode per game, from replays, their files or their folders.

    The games are played again with `env_kwargs`, which may change what is observed and what is paid.
    """
    with needs_extra("minari", "to_minari"):
        import minari  # type: ignore[import-untyped]
    games = [(name, game) for name, game in _named(replays, env_kwargs) if game.actions]
    if not games:
        raise ValueError("a dataset needs at least one replay with an action")
    first = games[0][1]
    env = gym.make(first.env_id, **first.arguments_with(env_kwargs))
    rules = [(game.env_id, game.arguments_with(env_kwargs)) for _, game in games]
    with warnings.catch_warnings():
        warnings.filterwarnings("ignore", ".* is (set to )?None")  # of the fields that Minari would like
        dataset = minari.create_dataset_from_buffers(
            dataset_id,
            [],
            env=env if all(each == rules[0] for each in rules) else None,
            observation_space=env.observation_space,
            action_space=env.action_space,
            jpeg_encoding=False,  # which is lossy, and fails on pictures of one channel
        )
    try:
        episodes = (_episode(name, game, env, env_kwargs) for name, game in games)
        dataset.storage.update_episodes(minari.data_collector.EpisodeBuffer(**each) for each in episodes)
    except BaseException:
        shutil.rmtree(dataset.storage.data_path.parent)
        raise
    return minari.load_dataset(dataset_id)


def _named(sources: Source | Iterable[Source], env_kwargs: dict[str, Any]) -> Iterator[tuple[str, Replay]]:
    for index, source in enumerate([sources] if isinstance(sources, Replay | str | os.PathLike) else sources):
        if isinstance(source, Replay):
            found = [(f"replays[{index}]", source)]
        else:
            paths = replay_files(source) if Path(source).is_dir() else [Path(source)]
            found = [(str(path), load_replay(path)) for path in paths]
        for name, replay in found:
            footage = game_spec(replay.env_id).footage
            yield name, footage.load().adapted(replay, env_kwargs) if footage else replay


def _episode(name: str, replay: Replay, like: gym.Env, env_kwargs: dict[str, Any]) -> dict[str, Any]:
    try:
        env = replay.make_env(**env_kwargs)
        if (env.observation_space, env.action_space) != (like.observation_space, like.action_space):
            raise ValueError("its observations or actions differ from those of the first replay")
        observation, info = env.observe()
        observations, infos, steps = [observation], [info], []
        for index, step in enumerate(replay.play(env)):
            observations.append(step.observation)
            infos.append(step.info)
            steps.append(step)
            if index + 1 in replay.edits:
                replay.edit(env, index + 1)
                if not np.array_equal(env.observe()[0], step.observation):
                    raise ValueError(f"its state was replaced after step {index + 1}, so it is no episode")
    except (ValueError, TypeError) as error:
        raise ValueError(f"{name}{f', with {env_kwargs}' if env_kwargs else ''}: {error}") from None
    truncations = [step.truncated for step in steps]
    truncations[-1] |= not steps[-1].terminated
    return {
        "observations": np.stack(observations),
        "actions": np.array(replay.actions),
        "rewards": [step.reward for step in steps],
        "terminations": [step.terminated for step in steps],
        "truncations": truncations,
        "infos": {key: np.array([info[key] for info in infos]) for key in infos[0]},
    }
