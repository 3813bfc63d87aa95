"""`replay` must show what the game looked like, wherever one jumps."""

import itertools

import gymnasium as gym
import numpy as np
import pygame
import pytest
from players_files import as_rawvf, board_of
from support import BREAKOUT, MINESWEEPER, random_actions

from arcade_envs.cli import main
from arcade_envs.display.drawing import to_array
from arcade_envs.display.window import Window
from arcade_envs.replay import Recorder, load_replay
from arcade_envs.replay.window import Playback, reel_of, show


def recorded(env_id, actions, folder=None, tick=0.0, **arguments):
    """A replay, and what the viewer showed before and after each action."""
    env = gym.make(env_id, backend="numpy", **arguments)
    with Recorder(env, folder, clock=itertools.count(0, tick).__next__) as env:
        env.reset(seed=0, options={"board": board_of("..*..*..")} if env_id == MINESWEEPER else None)
        viewer = env.unwrapped.game.spec.viewer.load().Viewer(env.unwrapped.game)
        pictures = [to_array(viewer.draw())]
        for action in actions:
            env.step(action)
            pictures.append(to_array(viewer.draw()))
    return env.last, pictures


def minesweeper(folder=None, tick=0.0):
    return recorded(MINESWEEPER, [0, 8 + 2, 3, 4, 5], folder, tick, rows=1, cols=8, mines=2, moves="all")


def key(code):
    return pygame.event.Event(pygame.KEYDOWN, key=code)


def test_any_picture_of_minesweeper_is_the_one_of_the_game():
    replay, pictures = minesweeper()
    reel = reel_of(replay)
    for index in (5, 0, 3, 2, 4, 1):
        assert np.array_equal(to_array(reel.draw(index, False)[0]), pictures[index])


def test_seeking_in_breakout_reaches_the_same_pictures():
    actions = random_actions(gym.make(BREAKOUT, backend="numpy"), 140) * (np.arange(140) > 125)
    replay, pictures = recorded(BREAKOUT, actions, frameskip=1, serve_timeout=None)
    reel = reel_of(replay)
    for index in (140, 135, 3, 128, 139, 127):
        assert np.array_equal(to_array(reel.draw(index, False)[0]), pictures[index])


def test_a_person_keeps_their_pace_and_an_agent_is_slowed_down():
    assert np.diff(reel_of(minesweeper(tick=0.7)[0]).times)[1:] == pytest.approx(0.7)
    assert np.diff(reel_of(minesweeper(tick=1e-5)[0]).times) == pytest.approx(1 / 8)


def test_the_controls_pause_step_and_seek():
    playback = Playback(reel_of(minesweeper(tick=1)[0]))
    playback.advance(1.2)
    playback.handle(key(pygame.K_SPACE))
    playback.advance(10)
    assert playback.index == 2
    for code, index in [(pygame.K_LEFT, 1), (pygame.K_END, 5), (pygame.K_RIGHT, 5), (pygame.K_HOME, 0)]:
        playback.handle(key(code))
        assert playback.index == index
    width, height = playback.draw().get_size()
    playback.handle(pygame.event.Event(pygame.MOUSEBUTTONDOWN, button=1, pos=(width * 0.6, height - 78)))
    assert playback.index == 3
    for code in (pygame.K_UP, pygame.K_SPACE):
        playback.handle(key(code))
    playback.advance(0.5)
    assert playback.index == 4


def test_the_odds_come_with_words_and_lead_from_guess_to_guess():
    playback = Playback(reel := reel_of(minesweeper()[0]))
    reel.odds_are_ready(wait=True)
    playback.handle(key(pygame.K_g))
    assert (playback.index, playback.odds) == (2, True)
    picture, words = reel.draw(2, True)
    assert words == "A forced guess at 20%; the least risk was 20%"
    assert not np.array_equal(to_array(picture), to_array(reel.draw(2, False)[0]))
    assert reel.draw(5, True)[1] == "Lost to a certain mine"


def test_a_players_game_is_shown_with_more_flags_than_mines(tmp_path):
    clicks = [("right", 0, 2), ("right", 0, 3), ("right", 0, 4), ("left", 0, 0), ("left", 0, 5)]
    (tmp_path / "game.rawvf").write_text(as_rawvf(board_of(".....*"), clicks, player="a\x07b"))
    reel = reel_of(replay := load_replay(tmp_path / "game.rawvf"))
    assert len({to_array(reel.draw(index, False)[0]).tobytes() for index in range(6)}) == 6
    window = Window("")
    window.show(reel.draw(0, False)[0], 60)
    pygame.event.post(key(pygame.K_ESCAPE))
    show(replay, window=window)
    assert (window.closed, window.title[-6:]) == (False, r"a\x07b")
    window.close()


def test_watch_records_and_replay_makes_a_video(tmp_path):
    imageio_ffmpeg = pytest.importorskip("imageio_ffmpeg")
    watch = ["watch", "minesweeper", "--seed", "1", "--episodes", "2", "--out", str(tmp_path / "watch.mp4")]
    assert main([*watch, "--record", str(tmp_path / "games")]) == 0
    first, _ = sorted((tmp_path / "games").iterdir())
    assert load_replay(first).player == "random"
    minesweeper(tmp_path / "slow", tick=1)
    command = ["replay", str(next((tmp_path / "slow").iterdir())), "--out", str(tmp_path / "game.mp4")]
    assert main([*command, "--speed", "4", "--odds"]) == 0
    assert imageio_ffmpeg.count_frames_and_secs(tmp_path / "game.mp4")[0] == np.ceil(32 * (4.125 / 4 + 1.5))
