import json
from collections import Counter

import gymnasium as gym
import numpy as np
import pytest
import text_oracles
from support import MINESWEEPER

from arcade_envs import text

TINY = {"rows": 4, "cols": 4, "mines": 2}
EVEN = dict.fromkeys(text.DIFFICULTIES, 1)


def column(rows, key):
    return {json.dumps(row[key]) for row in rows}


def test_puzzles_are_repeatable_plain_data_without_repeats():
    rows = text.puzzles(600, 0, **TINY)
    assert rows == text.puzzles(600, 0, **TINY) == json.loads(json.dumps(rows))
    assert len(rows) == len(column(rows, "grid")) == 600
    assert text.puzzles(0, 0) == []


def test_neighbouring_seeds_share_no_board():
    assert not column(text.puzzles(200, 0), "board_id") & column(text.puzzles(200, 1), "board_id")


@pytest.mark.parametrize("arguments", [{}, {"no_guess": False, "first_click": "any"}])
def test_each_prompt_shows_a_position_with_a_safe_cell(arguments):
    for row in text.puzzles(40, 1, rows=4, cols=5, mines=4, **arguments):
        assert text_oracles.grid_in(row["prompt"]) == row["grid"]
        assert "4 rows and 5 columns, which hides 4 mines" in row["prompt"]
        assert 0 in text_oracles.risks(row["grid"], row["mines"]).values()


@pytest.mark.parametrize(
    "arguments",
    [{}, {"rows": 5, "cols": 7, "mines": 9}, {"rows": 6, "cols": 3, "mines": 5, "first_click": "safe"}],
)
def test_difficulties_equal_the_brute_force_oracle(arguments):
    rows = text.puzzles(60, 2, mix=EVEN, **arguments)
    assert Counter(row["difficulty"] for row in rows) == dict.fromkeys(EVEN, 15)
    assert [row["difficulty"] for row in rows] == [text_oracles.difficulty(row["grid"]) for row in rows]


def test_a_mix_is_met_to_the_nearest_puzzle():
    rows = text.puzzles(10, 0, mix={"two_clues": 0.67, "one_clue": 0.33}, prompt="{grid}?")
    assert Counter(row["difficulty"] for row in rows) == {"two_clues": 7, "one_clue": 3}
    assert rows[0]["prompt"].endswith("?")


def test_exclude_keeps_sets_apart_even_where_boards_are_few():
    train = text.puzzles(40, 0, **TINY)
    careless, careful = (text.puzzles(100, 1, exclude=exclude, **TINY) for exclude in ([], train))
    for key in "board_id", "grid":
        assert column(train, key) & column(careless, key)
        assert not column(train, key) & column(careful, key)


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"n": -1}, "n must be"),
        ({"seed": None}, "seed must be"),
        ({"mix": {"easy": 1}}, "unknown difficulty 'easy'"),
        ({"mix": {"one_clue": -1}}, "one_clue"),
        ({"mix": {}}, "above 0"),
        ({"colour": 1}, "unknown argument"),
        ({"mines": 0, "no_guess": False}, "found only 0 of 5"),
        ({"rows": 1, "cols": 6, "mines": 1, "no_guess": False, "mix": {"more_clues": 1}}, "more_clues"),
    ],
)
def test_bad_requests_name_their_cause(arguments, message):
    with pytest.raises((TypeError, ValueError), match=message):
        text.puzzles(**{"n": 5, "seed": 0, **arguments})


def test_task_ranges_share_no_board_even_with_one_seed():
    train, test = (text.puzzles(60, 0, num_tasks=20, start_task=start) for start in (0, 20))
    assert {row["task"] for row in train} <= set(range(20))
    assert {row["task"] for row in test} <= set(range(20, 40))
    assert not column(train, "board_id") & column(test, "board_id")


def test_a_puzzle_is_a_position_of_its_task():
    def can_reach(grid, task, opening):
        env.reset(options={"task": task})
        shown = env.step(opening)[0]
        for cell in np.flatnonzero(grid != text_oracles.HIDDEN):
            shown = env.step(cell)[0]
        return (shown == grid).all()

    env = gym.make(MINESWEEPER, **text.DEFAULTS)
    for row in text.puzzles(5, 0, num_tasks=10**6):
        grid = np.array(row["grid"])
        assert any(can_reach(grid, row["task"], opening) for opening in np.flatnonzero(grid == 0))
