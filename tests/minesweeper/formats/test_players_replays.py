"""The replays of other programs."""

import sys

import numpy as np
import pytest
from players_files import as_rawvf, board_of, write_evf

from arcade_envs.minesweeper import formats, read_board
from arcade_envs.minesweeper.formats import read_footage

BOARD = board_of("......../......../......../......../......../......*./......../.....*.*")
CLICKS = [
    *[("right", 0, col) for col in range(1, 5)],  # before the first reveal, and more flags than mines
    ("left", 3, 3),
    ("right", 5, 6),
    ("chord", 4, 7),
    ("right", 6, 7),  # a wrong flag
    ("right", 0, 1),
    ("chord", 0, 0),  # on a zero, whose flood that flag had held back
    ("left", 7, 7),
]


def changes_of(footage):
    return [(click.cell, click.changes) for click in footage.clicks]


def test_an_evf_and_a_rawvf_of_one_game_agree(save, tmp_path):
    binary = read_footage(write_evf(tmp_path / "game.evf", BOARD, CLICKS, "山田"))
    text = read_footage(save(as_rawvf(BOARD, CLICKS, "山田")))
    assert changes_of(binary) == changes_of(text)
    assert changes_of(text)[-1] == (63, {63: 12})
    assert [click.seconds for click in text.clicks[:5]] == [0, 1, 2, 3, 4.5]
    for footage in (binary, text):
        assert np.array_equal(footage.board, BOARD)
        assert (footage.player, footage.click_count) == ("山田", len(CLICKS))
    assert np.array_equal(read_board(tmp_path / "game.evf"), BOARD)


@pytest.mark.parametrize("suffix", [".avf", ".evf", ".mvf", ".rmv"])
def test_a_file_that_the_library_fails_on_gets_an_error_and_leaves_no_litter(tmp_path, monkeypatch, suffix):
    data = write_evf(tmp_path / "game.evf", BOARD, CLICKS).read_bytes()
    (tmp_path / "game.evf").unlink()
    monkeypatch.chdir(tmp_path)
    (path := tmp_path / f"cut{suffix}").write_bytes(data[: len(data) // 2])
    with pytest.raises(ValueError, match=f"cut, damaged or no {suffix[1:].upper()} replay"):
        read_footage(path)
    assert list(tmp_path.iterdir()) == [path]


@pytest.mark.parametrize(
    ("start", "version"),
    [
        (b"\x11Minesweeper Clone\t2004-2006\x18", "2006"),
        (b"\x11Minesweeper Clone\t2004-2007\x18", "2007"),
        (bytes([8, 8, 0, 2, 1, 1, 5, 6]), "0.96 or earlier"),
    ],
)
def test_an_mvf_of_another_version_is_named(save, start, version):
    with pytest.raises(ValueError, match=f"it is from Minesweeper Clone {version}: only"):
        read_footage(save(start + bytes(200), "game.mvf"))


@pytest.mark.parametrize(
    ("field", "event", "marks"),
    [
        ("", "", [10, 9, 10]),
        ("Marks: On\n", "", [10, 11, 9]),
        ("QuestionMarks: on\n", "", [10, 11, 9]),
        ("QuestionMarks: off\n", "0.000 mt (0 0)\n", [10, 11, 9]),
    ],
)
def test_question_marks_are_followed_however_they_were_turned_on(save, field, event, marks):
    text = field + as_rawvf(BOARD, [("right", 0, 0)] * 3).replace("Events:\n", f"Events:\n{event}")
    assert [click.changes[0] for click in read_footage(save(text)).clicks] == marks


def test_the_missing_extra_is_named(save, monkeypatch):
    monkeypatch.setitem(sys.modules, "ms_toollib", None)
    monkeypatch.delitem(sys.modules, f"{formats.__name__}.toollib_script", raising=False)
    monkeypatch.delattr(formats, "toollib_script", raising=False)
    with pytest.raises(ModuleNotFoundError, match="extra 'replays'"):
        read_board(save(b"\0\1\2", "game.avf"))


def test_a_broken_event_gets_its_line(save):
    with pytest.raises(ValueError, match="line 16: expected an event"):
        read_footage(save(as_rawvf(BOARD, CLICKS).replace("0.500 rr (24 8)", "0.500 rr (24")))
