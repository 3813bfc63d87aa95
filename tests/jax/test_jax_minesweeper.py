import itertools

import gymnasium as gym
import numpy as np
import pytest
from scipy import stats
from support import EXPERT, MINESWEEPER

from arcade_envs.minesweeper.codes import FLAG, HIDDEN

pytest.importorskip("gymnax")

import jax
from jax_support import assert_in_state_space, keys, resets, scores_agree, stepper

from arcade_envs.jax import make

TASK_7 = [19, 28, 30, 33, 39, 45, 49, 50, 59, 72]
"""Its ten mines around a first click in the middle. They must never change."""
INFO = "action_mask", "is_success", "mines"
REWARDS = {"reward_progress": 3, "reward_safe": 0.25, "reward_win": 5, "reward_loss": -7, "reward_idle": -0.5}


def careful_actions(snapshot, masks, rng):
    """Mostly moves that a player who sees the mines would make, so that games run long, with some slips."""
    mined, grid = (snapshot[key].reshape(len(masks), -1) for key in ("board", "grid"))
    wise = np.hstack([~mined, mined & (grid != FLAG), np.ones_like(mined)])[:, : masks.shape[1]]
    roll = rng.random((len(masks), 1))
    return (rng.random(masks.shape) + masks * (roll > 0.04) + wise * (roll > 0.1)).argmax(axis=1)


@pytest.mark.parametrize(
    "env_id, arguments",
    [
        (MINESWEEPER, {"moves": "all", "first_click": "zero", "max_steps": 45, **REWARDS}),
        (MINESWEEPER, {"rows": 3, "cols": 70, "mines": 9, "moves": "all", "obs_type": "grid"}),
        (EXPERT, {"mines": 25}),
    ],
)
def test_a_step_equals_ours_throughout_real_games(env_id, arguments):
    env, params = make(env_id, **arguments)
    ours, rng = gym.make_vec(env_id, 64, backend="numpy", **arguments), np.random.default_rng(0)
    step = jax.jit(jax.vmap(env.step_env, (0, 0, 0, None)))
    _, info = ours.reset(seed=0)
    over, endings = np.zeros(64, bool), set()
    for _ in range(150):
        before = ours.get_state()
        actions = careful_actions(before, info["action_mask"], rng)
        obs, reward, terminated, truncated, info = ours.step(actions)
        after = ours.get_state()
        before["board"][~over] = after["board"][~over]  # JAX would lay other mines
        seen, state, paid, ended, told = step(keys(64), env.from_snapshot(before), actions, params)

        assert seen.dtype == obs.dtype
        pairs = [(seen, obs), (ended, terminated), (state.grid, after["grid"]), (state.time, after["steps"])]
        pairs += [(env.is_truncated(state, params), truncated), *((told[key], info[key]) for key in INFO)]
        for theirs, expected in pairs:
            np.testing.assert_array_equal(np.asarray(theirs)[~over], expected[~over])
        np.testing.assert_allclose(paid, reward, rtol=1e-6, atol=1e-6)
        np.testing.assert_array_equal(np.asarray(state.grid)[over], before["grid"][over])
        over = terminated | truncated
        endings |= set(info["is_success"][terminated])
    assert endings == {True, False}
    assert_in_state_space(env, state)


def first_steps(env, params, click, **varied):
    """One game per row of the varied parameters, after its first reveal."""

    def first_step(key, click, varied):
        own = params.replace(**varied)
        return env.step_env(key, env.reset(key, own)[1], click, own)

    return jax.jit(jax.vmap(first_step))(keys(len(click)), click, varied)


@pytest.mark.parametrize(
    "first_click, spared, num_tasks", [("any", [], 0), ("safe", [0], 2**30), ("zero", [0, 1, 4, 5], 0)]
)
def test_every_allowed_layout_is_equally_likely(first_click, spared, num_tasks):
    game = make(MINESWEEPER, rows=3, cols=4, mines=3, first_click=first_click, num_tasks=num_tasks)
    boards = np.asarray(first_steps(*game, np.zeros(50_000, int))[1].board).reshape(-1, 12)
    layouts, counts = np.unique(boards @ 2 ** np.arange(12), return_counts=True)
    allowed = itertools.combinations(set(range(12)) - set(spared), 3)
    assert set(layouts) == {sum(2**cell for cell in cells) for cells in allowed}
    assert stats.chisquare(counts).pvalue > 0.001


def test_a_task_fixes_the_order_of_the_mines_whatever_their_number():
    env, params = make(MINESWEEPER, num_tasks=1, start_task=7)
    mines = np.arange(-1, 83)
    _, state, reward, _, info = first_steps(env, params, np.full(84, 40), mines=mines)
    boards = np.asarray(state.board)
    assert boards.sum(axis=(1, 2)).tolist() == info["mines"].tolist() == mines.clip(0, 80).tolist()
    assert (boards[1:] >= boards[:-1]).all() and (info["task"] == 7).all()
    assert reward[0] == reward[-1] == 2
    assert np.flatnonzero(boards[11]).tolist() == TASK_7

    snapshot = gym.make(MINESWEEPER, backend="numpy").unwrapped
    snapshot.reset(options={"task": 7})
    np.testing.assert_array_equal(env.from_snapshot(snapshot.get_state()).order, state.order[0])


def test_autoresets_keep_to_the_task_set_and_the_mask_goes_with_the_observation():
    env, params = make(MINESWEEPER, obs_type="grid", num_tasks=5, start_task=100)
    (_, state), step, tasks = resets(env, params, 64), stepper(env, params), set()
    for cell in range(0, 81, 8):
        grid, state, _, terminated, _, info = jax.device_get(step(state, np.full(64, cell), cell))
        np.testing.assert_array_equal(info["action_mask"], grid.reshape(64, -1) == HIDDEN)
        assert (grid[terminated] == HIDDEN).all()
        tasks |= set(state.task[terminated])
    assert tasks == set(range(100, 105))

    after, _, reward, _, _, _ = step(state, np.resize([-1, 81], 64), 0)  # out of range, so idle
    assert (after == grid).all() and (reward == np.float32(params.reward_idle)).all()


def test_random_play_earns_what_it_does_in_ours():
    rng = np.random.default_rng(0)

    def random_cells(grids):
        return (rng.random(grids.shape) * (grids == HIDDEN)).reshape(len(grids), -1).argmax(axis=1)

    scores_agree(MINESWEEPER, random_cells, games=4000, rows=5, cols=5, mines=3, obs_type="grid")
