"""Batches of JAX games, for the tests."""

from functools import partial

import gymnasium as gym
import jax
import numpy as np
from scipy import stats

from arcade_envs.jax import make


def keys(count, seed=0):
    return jax.random.split(jax.random.key(seed), count)


def resets(env, params, count):
    return jax.jit(lambda: jax.vmap(env.reset, (0, None))(keys(count), params))()


def stepper(env, params):
    @jax.jit
    def step(state, actions, seed):
        return jax.vmap(env.step, (0, 0, 0, None))(keys(len(actions), seed + 1), state, actions, params)

    return step


def assert_in_state_space(env, states):
    """gymnax's own tests ask this of each state."""
    space = env.state_space(env.default_params)
    assert {name for name, part in vars(states).items() if jax.tree.leaves(part)} == space.spaces.keys()
    assert (space.spaces["time"].shape, space.spaces["time"].dtype) == ((), np.int32)
    contains, states = jax.jit(space.contains), jax.device_get(states)
    lowest, highest = (jax.tree.map(partial(extreme, axis=0), states) for extreme in (np.min, np.max))
    assert contains(lowest) and contains(highest) and not contains(lowest.replace(time=np.int32(-1)))


def scores_agree(env_id, player, games, **arguments):
    """The player's returns have the same distribution in JAX as in Gymnasium."""

    def returns(obs, step):
        totals, playing, turn = np.zeros(games), np.ones(games, bool), 0
        while playing.any():
            obs, reward, terminated, truncated = step(player(obs), turn)
            totals += reward * playing
            playing, turn = playing & ~(terminated | truncated), turn + 1
        return totals.round(3)

    def step_in_jax(actions, turn):
        nonlocal state
        obs, state, *outcome, _ = step(state, actions, turn)
        return jax.device_get((obs, *outcome))

    env, params = make(env_id, **arguments)
    (obs, state), step = resets(env, params, games), stepper(env, params)
    theirs = returns(np.asarray(obs), step_in_jax)
    envs = gym.make_vec(env_id, games, backend="numpy", **arguments)
    ours = returns(envs.reset(seed=0)[0], lambda actions, turn: envs.step(actions)[:4])
    assert ours.std() > 0
    assert abs(theirs.mean() - ours.mean()) < 3 * np.hypot(stats.sem(theirs), stats.sem(ours))
    assert stats.ks_2samp(theirs, ours).pvalue > 0.001
