"""`to_minari`, against the real library."""

import gymnasium as gym
import numpy as np
import pytest
from players_files import board_of
from support import BREAKOUT, MINESWEEPER, random_actions

from arcade_envs.agent import Setup
from arcade_envs.loading import load_agent
from arcade_envs.replay import Recorder, to_minari

minari = pytest.importorskip("minari")


@pytest.fixture(autouse=True)
def datasets(tmp_path_factory, monkeypatch):
    monkeypatch.setenv("MINARI_DATASETS_PATH", str(tmp_path_factory.mktemp("datasets")))


def test_games_come_back_in_another_observation_type(tmp_path):
    pixels = gym.make(BREAKOUT, obs_type="pixels", backend="numpy")
    actions = random_actions(pixels, 20)
    seen = [pixels.reset(seed=4)[0], *(pixels.step(action)[0] for action in actions)]
    with Recorder(gym.make(BREAKOUT, backend="numpy"), tmp_path) as env:
        env.reset(seed=4)
        for action in actions:
            env.step(action)
    dataset = to_minari(tmp_path, "breakout/random-v0", obs_type="pixels")
    (episode,) = dataset.iterate_episodes()
    assert np.array_equal(episode.observations, seen)
    assert np.array_equal(episode.actions, actions)
    assert episode.truncations.tolist() == [False] * 19 + [True]
    assert dataset.recover_environment().observation_space == pixels.observation_space


def persons_game():
    env = Recorder(gym.make(MINESWEEPER, rows=2, cols=2, mines=1, moves="all", backend="numpy"), None)
    env.reset(options={"board": board_of("*./..")})
    for action in (3, 4 + 0, 8 + 3):
        env.step(action)
    return env.last


def test_flags_and_chords_can_become_reveals():
    (episode,) = to_minari([persons_game()], "people-v0", moves="reveal", obs_type="grid", reward_win=10)
    assert episode.actions.tolist() == [3, 1, 2]
    assert episode.observations[-1].tolist() == [[9, 1], [1, 1]]
    assert episode.infos["action_mask"][1].tolist() == [1, 1, 1, 0]
    assert episode.rewards.sum() == pytest.approx(11)


def test_games_that_do_not_fit_leave_no_dataset():
    env = Recorder(gym.make(MINESWEEPER, max_steps=1, backend="numpy"), None)
    env.reset(seed=0)
    env.step(0)
    with pytest.raises(ValueError, match=r"replays\[1\]: its observations or actions differ"):
        to_minari([persons_game(), env.last], "mixed-v0")
    with pytest.raises(ValueError, match=r"replays\[0\], with .*: its actions do not lead"):
        to_minari([persons_game()], "mixed-v0", max_steps=1)
    assert not minari.list_local_datasets()


def test_behaviour_cloning_learns_to_keep_the_ball(tmp_path):
    def mean_score(policy, env, seeds):
        total = 0.0
        for seed in seeds:
            (observation, _), over = env.reset(seed=seed), False
            while not over:
                observation, reward, terminated, truncated, _ = env.step(policy(observation))
                total, over = total + reward, terminated or truncated
        return total / len(seeds)

    env, teacher = gym.make(BREAKOUT, max_frames=2400, lives=1), load_agent("follow", Setup.of(BREAKOUT, 0))
    mean_score(lambda seen: teacher(seen[None], np.zeros(1, int))[0], Recorder(env, tmp_path), range(4))
    episodes = list(to_minari(tmp_path, "breakout/follow-v0", backend="numba"))
    seen = np.concatenate([episode.observations[:-1] for episode in episodes])
    chosen = np.eye(4)[np.concatenate([episode.actions for episode in episodes])]

    # Softmax regression on whitened observations, in which the gap between ball and paddle is large.
    mean, (variances, axes) = seen.mean(axis=0), np.linalg.eigh(np.cov(seen[:, :8].T))
    whitening = axes / np.sqrt(variances + 1e-4)

    def features(observations):
        return np.insert((observations - mean)[..., :8] @ whitening, 0, 1, axis=-1)

    inputs, weights = features(seen), np.zeros((9, 4))
    for _ in range(500):
        odds = np.exp(inputs @ weights)
        weights += inputs.T @ (chosen - odds / odds.sum(axis=1, keepdims=True)) / len(inputs)
    env = gym.make(BREAKOUT, max_frames=2400, lives=1)
    cloned = mean_score(lambda seen: (features(seen) @ weights).argmax(), env, range(10, 16))
    env.action_space.seed(0)
    untaught = mean_score(lambda _: env.action_space.sample(), env, range(10, 16))
    assert cloned > 10 * untaught
