"""Replays as other programs write them. ms_toollib plays the EVF, so it is an oracle for our RAWVF reader."""

import numpy as np
import pytest

SQUARE = 16
STEPS = {"left": ["lc", "lr"], "right": ["rc", "rr"], "chord": ["lc", "rc", "lr", "rr"]}


def board_of(rows):
    return np.array([[cell == "*" for cell in row] for row in rows.split("/")])


def events_of(clicks):
    return [(event, row * SQUARE + 8, col * SQUARE + 8) for kind, row, col in clicks for event in STEPS[kind]]


def as_rawvf(board, clicks, player="Player"):
    """An event every half second."""
    rows = "".join("".join("0*"[mine] for mine in row) + "\n" for row in board.tolist())
    events = "".join(f"{n / 2:.3f} {event} ({x} {y})\n" for n, (event, y, x) in enumerate(events_of(clicks)))
    size = f"Width: {board.shape[1]}\nHeight: {board.shape[0]}\nMines: {board.sum()}"
    return f"Player: {player}\n{size}\nBoard:\n{rows}Events:\n{events}"


def write_evf(path, board, clicks, player="Player"):
    """The clicks must end the game."""
    ms_toollib = pytest.importorskip("ms_toollib")
    video = ms_toollib.BaseVideo(ms_toollib.cal_board_numbers((-board.astype(int)).tolist()), SQUARE)
    for event, y, x in events_of(clicks):
        video.step("cc" if event == "rc" and video.mouse_state in (4, 8) else event, (y, x))
    video.player_identifier = player
    video.generate_evf_v4_raw_data()
    path.write_bytes(bytes(video.raw_data))
    return path
