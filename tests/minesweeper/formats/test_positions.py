"""Positions from our own `ansi` picture and from Metasweeper's `.board`."""

import gymnasium as gym
import numpy as np
import pytest
from support import MINESWEEPER

from arcade_envs.minesweeper import read_board, read_position, write_position

METASWEEPER = """# MINESWEEPER-BOARD v0.1
# Render: ascii

author: 山田
rows: 2
columns: 4
mines: 2
game_mode: classic

[real]
01*2
012*

[view]
01FU
01UU
"""
EMOJI = {"*": "💣", "U": "⬜", "F": "🚩"} | {digit: f"{digit}\ufe0f\u20e3" for digit in "012"}


@pytest.mark.parametrize("size", [(1, 6, 2), (2, 2, 1), (6, 1, 2), (5, 7, 6)])
def test_the_ansi_picture_gives_back_the_grid(save, size):
    rows, cols, mines = size
    env = gym.make(
        MINESWEEPER, rows=rows, cols=cols, mines=mines, moves="all", obs_type="grid", render_mode="ansi",
        backend="numpy",
    )  # fmt: skip
    env.action_space.seed(0)
    for seed in range(5):
        grid, info = env.reset(seed=seed)
        terminated = truncated = False
        while not (terminated or truncated):
            read, total = read_position(save(env.render()))
            assert (read.tolist(), total) == (grid.tolist(), mines), env.render()
            grid, _, terminated, truncated, info = env.step(env.action_space.sample(info["action_mask"]))
        read, total = read_position(save(env.render()))
        assert total == mines, env.render()
        assert np.array_equal(np.minimum(read, 9), np.minimum(grid, 9))


def test_a_position_that_is_written_reads_back(tmp_path):
    write_position(path := tmp_path / "saved.mine", [[0, 2, 9, 11], [1, 8, 10, 12]], 3)
    assert path.read_bytes() == b"4x2x3\n02HH\n18FF\n"
    grid, mines = read_position(path)
    assert (grid.tolist(), mines) == ([[0, 2, 9, 9], [1, 8, 10, 10]], 3)
    for bad, total, complaint in [([9, 9], 1, "shape"), ([[9, 13]], 1, "0 to 12"), ([[1, 9]], 2, "mines")]:
        with pytest.raises(ValueError, match=complaint):
            write_position(path, bad, total)
    assert read_position(path)[1] == 3


def test_a_total_is_asked_for_only_where_the_file_has_none(save):
    grid, mines = read_position(save(". 1 #\n. 1 F\n"), mines=1)
    assert (grid.tolist(), mines) == ([[0, 1, 9], [0, 1, 10]], 1)
    with pytest.raises(ValueError, match="--mines N"):
        read_position(save(". 1 #\n. 1 F\n"))
    with pytest.raises(ValueError, match="a total of 1 mines, not 2"):
        read_position(save("3x1x1\nH1H\n"), mines=2)


@pytest.mark.parametrize("symbols", [{}, EMOJI], ids=["ascii", "emoji"])
def test_a_metasweeper_file_is_a_board_and_a_position(save, symbols):
    header, heading, sections = METASWEEPER.partition("[real]")
    path = save(header + heading + sections.translate(str.maketrans(symbols)))
    assert read_board(path).tolist() == [[0, 0, 1, 0], [0, 0, 0, 1]]
    grid, mines = read_position(path)
    assert (grid.tolist(), mines) == ([[0, 1, 10, 9], [0, 1, 9, 9]], 2)


@pytest.mark.parametrize(
    ("old", "new", "complaint"),
    [
        ("012*\n", "", "line 13: cell 1 is"),
        ("01*2", "01*1", "line 11: cell 4 is '1'"),
        ("mines: 2", "mines: 3", "line 7: it announces 3 mines"),
        ("[real]\n01*2\n012*\n", "", r"no \[real\] section"),
    ],
)
def test_a_broken_metasweeper_file_gets_its_cause(save, old, new, complaint):
    with pytest.raises(ValueError, match=complaint):
        read_board(save(METASWEEPER.replace(old, new)))
