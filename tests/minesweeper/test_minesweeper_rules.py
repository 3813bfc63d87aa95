import itertools
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from reference_minesweeper import Reference
from scipy import stats
from support import EXPERT, MINESWEEPER, assert_same

from arcade_envs.minesweeper import mine_probabilities

WEIGHTS = {
    "reward_progress": 3,
    "reward_safe": 0.25,
    "reward_win": 7,
    "reward_loss": -11,
    "reward_idle": -0.5,
}
SHAPES = [
    (1, 1),
    (1, 7),
    (7, 1),
    (2, 2),
    (7, 9),
    (8, 8),
    (9, 9),
    (65, 1),
    (1, 127),
    (2, 63),
    (8, 16),
    (16, 10),
    (3, 70),
]


def board_of(picture):
    return np.array([[cell == "*" for cell in row] for row in picture.split()])


def start(picture, backend, **arguments):
    board = board_of(picture)
    size = {"rows": board.shape[0], "cols": board.shape[1], "mines": int(board.sum())}
    env = gym.make(MINESWEEPER, **size, moves="all", obs_type="grid", backend=backend, **arguments).unwrapped
    env.reset(options={"board": board})
    return env


def first_boards(count, click, backend, seed=0, **arguments):
    envs = gym.make_vec(MINESWEEPER, count, obs_type="grid", backend=backend, **arguments)
    envs.reset(seed=seed)
    envs.step(np.full(count, click))
    return envs.get_state()["board"].reshape(count, -1)


@pytest.mark.parametrize("backend", ["numba", "numpy"])
@pytest.mark.parametrize(("rows", "cols"), SHAPES)
@settings(max_examples=6)
@given(density=st.floats(0, 0.5), seed=st.integers(0, 2**32), moves=st.sampled_from(["reveal", "all"]))
def test_games_agree_with_the_reference(backend, rows, cols, density, seed, moves):
    rng, cells, kinds = np.random.default_rng(seed), rows * cols, 3 if moves == "all" else 1
    mines = int(density * cells)
    board = rng.permutation(np.arange(cells) < mines).reshape(rows, cols)
    env = gym.make(MINESWEEPER, rows=rows, cols=cols, mines=mines, moves=moves, backend=backend, **WEIGHTS)
    env.reset(options={"board": board})
    reference = Reference(board, WEIGHTS)
    actions = list(itertools.product(range(kinds), reference.cells))
    # Mostly sound moves, so that games last long enough for chords.
    sound = np.array([move == 2 or (move == 1) == board[cell] for move, cell in actions])
    mask = np.ones(len(actions))
    for step in range(1, 41):
        odds = 0.02 + mask * sound
        action = rng.choice(len(actions), p=odds / odds.sum())
        planes, reward, terminated, truncated, info = env.step(action)
        assert reward == pytest.approx(reference.play(*actions[action]))
        grid = np.array(reference.grid())
        assert np.array_equal(env.unwrapped.get_state()["grid"], grid)
        assert np.array_equal(planes, [grid == code for code in range(12 if moves == "all" else 10)])
        mask = np.array([reference.changes_something(*each) for each in actions])
        assert np.array_equal(info["action_mask"], mask)
        assert np.array_equal(env.unwrapped.action_masks(), mask)
        assert (terminated, info["is_success"]) == (reference.won or reference.lost, reference.won)
        assert truncated == (step == cells * (4 if moves == "all" else 1))
        if terminated or truncated:
            break


def test_a_chord_on_wrong_flags_explodes_every_mine_that_it_opens(backend):
    env = start("*.* ... ...", backend, **WEIGHTS)
    for action in (4, 9 + 6, 9 + 8):
        env.step(action)
    grid, reward, terminated, _, info = env.step(18 + 4)
    assert grid.tolist() == [[12, 2, 12], [1, 2, 1], [10, 0, 10]]
    assert (reward, terminated, info["is_success"]) == (pytest.approx(3 * 4 / 7 - 11), True, False)


def test_opening_the_last_safe_cell_together_with_a_mine_is_a_loss(backend):
    env = start(".* .* ..", backend)
    for action in (2, 4, 0, 6 + 1, 6 + 5):
        env.step(action)
    *_, terminated, _, info = env.step(12 + 2)
    assert terminated and not info["is_success"]


def test_the_flood_spares_flags_and_opens_question_marks(backend):
    env = start(".....*", backend)
    for action in (6 + 1, 6 + 1, 6 + 3):
        env.step(action)
    assert env.step(0)[0].tolist() == [[0, 0, 0, 10, 9, 9]]


def test_flags_alone_do_not_win_and_stop_at_the_mine_count(backend):
    env = start("*..", backend)
    assert not env.step(3 + 0)[2]
    grid, reward, *_ = env.step(3 + 1)
    assert (grid.tolist(), reward) == ([[10, 9, 9]], -0.1)


@pytest.mark.parametrize(
    ("first_click", "spared"), [("any", []), ("safe", [1]), ("zero", [0, 1, 2, 4, 5, 6])]
)
def test_every_allowed_layout_is_equally_likely(backend, first_click, spared):
    boards = first_boards(20_000, 1, backend, rows=3, cols=4, mines=3, first_click=first_click)
    seen = Counter(tuple(np.flatnonzero(board)) for board in boards)
    assert seen.keys() == set(itertools.combinations(sorted({*range(12)} - {*spared}), 3))
    assert stats.chisquare(list(seen.values())).pvalue > 0.001


def test_the_first_click_moves_only_the_mines_in_its_way(backend):
    untouched = first_boards(500, 0, backend, first_click="any")
    for first_click, spared in [("safe", [40]), ("zero", [30, 31, 32, 39, 40, 41, 48, 49, 50])]:
        untouched_elsewhere = untouched & ~np.isin(np.arange(81), spared)
        boards = first_boards(500, 40, backend, first_click=first_click)
        assert (boards.sum(axis=1) == 10).all() and not boards[:, spared].any()
        assert (boards >= untouched_elsewhere).all()


@pytest.mark.parametrize(("first_click", "mines"), [("safe", 80), ("zero", 72), ("safe", 0)])
def test_the_fullest_and_the_empty_board_are_won_by_the_first_click(backend, first_click, mines):
    env = gym.make(MINESWEEPER, mines=mines, first_click=first_click, backend=backend)
    env.reset(seed=0)
    assert env.step(40)[4]["is_success"]


def test_nothing_gives_a_hidden_mine_away(backend):
    def seen(picture):
        env = start(picture, backend)
        return [env.step(action) for action in (0, 6 + 3, 12, 6 + 5)]

    assert_same(seen(".*.*.."), seen(".*...*"))


def test_a_given_board_lasts_one_episode_and_promises_nothing(backend):
    env = start("*" + "." * 30, backend)
    assert env.step(0)[0][0, 0] == 12
    env.reset()
    assert not env.get_state()["board"].any()
    assert env.step(0)[0][0, 0] < 9


def test_a_batch_takes_one_board_or_one_a_slot(backend):
    envs = gym.make_vec(MINESWEEPER, 3, rows=1, cols=3, mines=1, backend=backend)
    boards = np.eye(3, dtype=bool)[:, None]
    envs.reset(options={"board": boards})
    envs.reset(options={"board": boards[0], "reset_mask": np.array([False, False, True])})
    assert np.array_equal(envs.get_state()["board"], boards[[0, 1, 0]])


def test_a_flood_crosses_a_million_cells(backend):
    env = gym.make(MINESWEEPER, rows=1000, cols=1000, mines=1, obs_type="grid", backend=backend)
    board = np.zeros((1000, 1000), bool)
    board[-1, -1] = True
    env.reset(options={"board": board})
    grid, *_, info = env.step(0)
    assert info["is_success"] and (grid == 1).sum() == 3


def test_no_guess_boards_fall_to_certain_moves_and_are_alike_on_both_back_ends():
    boards = []
    for backend, seed in itertools.product(["numba", "numpy"], range(3)):
        env = gym.make(EXPERT, no_guess=True, obs_type="grid", backend=backend)
        env.reset(seed=seed)
        grid, *_, info = env.step(100)
        while not info["is_success"]:
            certain = np.flatnonzero((mine_probabilities(grid, 99) == 0) & (grid == 9))
            assert certain.size
            for cell in certain:
                grid, *_, info = env.step(cell)
        boards.append(env.unwrapped.get_state()["board"])
    assert_same(boards[:3], boards[3:])


def test_a_hopeless_no_guess_density_raises_and_changes_nothing():
    envs = gym.make_vec(MINESWEEPER, 2, mines=60, no_guess=True)
    envs.reset(seed=0)
    before = envs.get_state()
    with pytest.raises(ValueError, match="60 mines"):
        envs.step([0, 40])
    assert_same(envs.get_state(), before)
