"""Whole games of a policy, without the processes of `bench`."""

import gymnasium as gym
import numpy as np

from arcade_envs import ENV_IDS
from arcade_envs.agent import Setup
from arcade_envs.loading import load_agent


def results(agent, env, count, **rules):
    """Each game's win or score."""
    info = last_info(agent, env, count, **rules)
    return info["is_success"] if "is_success" in info else info["score"]


def balls_lost(agent, env="breakout", **rules):
    """Per 3,000 frames, which varies far less than a score. Random play loses about 11."""
    return 99 - last_info(agent, env, 32, lives=99, max_frames=3000, **rules)["lives"].mean()


def last_info(agent, env, count, **rules):
    """`agent` is a name, a path or a factory."""
    setup = Setup.of(ENV_IDS[env], **rules)
    policy = agent(setup) if callable(agent) else load_agent(str(agent), setup)
    envs = gym.make_vec(setup.env_id, count, autoreset_mode="Disabled", obs_type=policy.obs_type, **rules)
    (observations, info), running = envs.reset(seed=0), np.ones(count, bool)
    while running.any():
        actions = np.zeros(count, int)
        actions[running] = policy(observations[running], np.flatnonzero(running))
        observations, _, terminated, truncated, info = envs.step(actions)
        running = ~(terminated | truncated)
    return info
