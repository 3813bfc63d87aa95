import copy
import ctypes
import pickle
import struct
import subprocess
import sys

import gymnasium as gym
import numpy as np
import pygame
import pytest

from arcade_envs import ENV_IDS
from arcade_envs.display.drawing import to_array
from arcade_envs.minesweeper.ui import art, tiles
from arcade_envs.minesweeper.ui.viewer import Layout, draw_position

GAMES = pytest.mark.parametrize("game", ["minesweeper", "breakout"])
CORNER_MINES = np.array([[1, 0, 0, 0], [0, 0, 0, 0], [0, 0, 0, 1]], bool)


def make(game, mode=None, seed=0, **arguments):
    env = gym.make(ENV_IDS[game], render_mode=mode, backend="numpy", **arguments)
    env.reset(seed=seed)
    return env


def make_batch(game, count, mode=None, **arguments):
    return gym.make_vec(ENV_IDS[game], count, render_mode=mode, backend="numpy", **arguments)


def small_board(mode, board, *actions):
    env = make("minesweeper", mode, rows=3, cols=4, mines=2, moves="all")
    env.reset(options={"board": board})
    for action in actions:
        env.step(action)
    return env


@GAMES
@pytest.mark.parametrize("mode", ["human", "rgb_array"])
def test_rendering_never_changes_a_trajectory(game, mode):
    plain, shown = make(game), make(game, mode)
    for action in np.random.default_rng(0).integers(plain.action_space.n, size=24):
        expected = plain.step(action)
        np.testing.assert_equal(shown.step(action), expected)
        shown.render()
        if expected[2]:
            np.testing.assert_equal(shown.reset(), plain.reset())
    np.testing.assert_equal(shown.unwrapped.get_state(), plain.unwrapped.get_state())


@GAMES
def test_a_frame_depends_on_the_state_alone(game):
    batch = make_batch(game, 3, "rgb_array", obs_type="rgb")
    batch.reset(seed=5)
    for _ in range(22):
        observations, *_ = batch.step([1, 2, 3])
    assert not np.array_equal(observations[0], observations[1])
    for slot, frame in enumerate(batch.render()):
        alone = make(game, "rgb_array")
        alone.unwrapped.set_state({key: values[slot] for key, values in batch.get_state().items()})
        assert np.array_equal(frame, alone.render())
        assert np.array_equal(frame, observations[slot])


@pytest.mark.parametrize("mode", ["rgb_array", "ansi"])
def test_no_picture_gives_a_hidden_mine_away(mode):
    other = np.array([[0, 0, 0, 0], [1, 0, 0, 0], [0, 0, 1, 0]], bool)
    open_a_one_and_flag_a_corner = (1, 12)
    first, second = (
        small_board(mode, board, *open_a_one_and_flag_a_corner) for board in (CORNER_MINES, other)
    )
    assert np.array_equal(first.render(), second.render())


def test_text():
    assert small_board("ansi", CORNER_MINES, 3, 12, 20, 20).render() == (
        "mines 1  steps 4  playing\nF 1 . .\n# 1 1 1\n? # # #\n"
    )
    assert small_board("ansi", CORNER_MINES, 20, 0).render() == (
        "mines 1  steps 2  lost\nX # # #\n# # # #\n! # # *\n"
    )
    assert small_board("ansi", CORNER_MINES, 3, 8).render() == (
        "mines 0  steps 2  won\nF 1 . .\n1 1 1 1\n. . 1 F\n"
    )


def test_breakout_has_the_originals_colours():
    env = make("breakout", "rgb_array")
    state = env.unwrapped.get_state()
    state["bricks"][5, :2] = 1, 0
    env.unwrapped.set_state(state)
    frame = env.render()
    assert (frame.shape, frame.dtype) == ((580, 480, 3), np.uint8)
    expected = {
        (10, 400): (3, 8, 16),
        (137, 251): (45, 45, 65),
        (5, 5): (8, 14, 26),
        (26, 85): (83, 74, 183),
        (26, 205): (106, 42, 20),
        (81, 205): (3, 8, 16),
        (240, 553): (56, 138, 221),
    }
    for (x, y), colour in expected.items():
        assert frame[y, x] == pytest.approx(colour, abs=2)


@pytest.mark.parametrize("size", [1, 5, 6, 12, 13, 32])
def test_every_tile_of_a_game_looks_different_at_any_size(size):
    assert len({art.tile_picture(tile, size).tobytes() for tile in range(tiles.HEAT)}) == tiles.HEAT


@pytest.mark.parametrize(("rows", "cols"), [(1, 1), (1, 4096), (4096, 1), (301, 301)])
def test_a_frame_stays_a_sane_size(rows, cols):
    env = make("minesweeper", "rgb_array", rows=rows, cols=cols, mines=0, obs_type="rgb")
    assert env.render().shape == env.observation_space.shape
    assert env.render().nbytes < 5e6


def test_a_batch_too_large_to_draw_is_refused():
    batch = make_batch("breakout", 10_000, "rgb_array")
    with pytest.raises(ValueError, match="at most 5,142 of these games"):
        batch.render()


def test_only_certain_cells_of_a_heat_map_show_0_or_100():
    grid, chances = np.array([[1, 9, 9, 9, 9, 11]]), np.array([[0, 0, 0.001, 0.999, 1, 0.5]])
    picture = to_array(draw_position(grid, 2, chances, None))
    bright, muted = tiles.HEAT, tiles.INTERIOR_HEAT
    for col, tile in enumerate([1, bright + 0, muted + 1, muted + 99, bright + 100, muted + 50]):
        x, y, size, _ = Layout(1, 6).rect_of(0, col)
        assert np.array_equal(picture[y : y + size, x : x + size], art.tile_picture(tile, size))


@GAMES
@pytest.mark.parametrize("duplicate", [copy.deepcopy, lambda env: pickle.loads(pickle.dumps(env))])
def test_a_copy_opens_its_own_window_and_outlives_the_original(game, duplicate, on_screen):
    env = make(game, "human")
    twin, fresh = duplicate(env), on_screen(env)
    env.step(2)
    stepped = on_screen(env)
    env.close()
    env.close()
    twin.step(2)
    assert np.array_equal(on_screen(twin), stepped)
    assert not np.array_equal(stepped, fresh)


def click_on_close(env):
    """As the desktop does it. Pygame queues the events of its own `post` differently."""
    window_event, close = 0x200, 14
    event = struct.pack("IIIB", window_event, 0, env.unwrapped.display.window._window.id, close)
    ctypes.CDLL(pygame.base.__file__).SDL_PushEvent(ctypes.create_string_buffer(event, 56))


@pytest.mark.skipif(sys.platform == "win32", reason="finds SDL through the libraries that Pygame links")
def test_closing_one_window_leaves_its_game_and_other_windows_running(clock, on_screen):
    closed, other = make("breakout", "human"), make("breakout", "human")
    click_on_close(closed)
    before = on_screen(other)
    other.step(2)
    assert not np.array_equal(on_screen(other), before)
    began = clock.now
    for _ in range(10):
        closed.step(2)
    assert closed.unwrapped.display.window.closed
    assert clock.now == began


def test_a_window_keeps_the_pace_of_its_frame_skip(clock):
    env, began = make("breakout", "human", frameskip=4), clock.now
    for _ in range(15):
        env.step(0)
        clock.sleep(0.03)
    assert clock.now - began == pytest.approx(1.03)


def test_a_window_leaves_keys_to_the_users_own_loop():
    env = make("breakout", "human")
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_x))
    env.step(0)
    assert [event.key for event in pygame.event.get(pygame.KEYDOWN)] == [pygame.K_x]


@pytest.mark.parametrize("shut_down", [pygame.quit, pygame.display.quit])
def test_rendering_survives_when_other_code_shuts_pygame_down(shut_down):
    window, frames = make("breakout", "human"), make("breakout", "rgb_array", level=77)
    shut_down()
    window.step(0)
    assert window.unwrapped.display.window.closed
    assert frames.render().any()
    assert not make("breakout", "human").unwrapped.display.window.closed


def test_a_batch_shares_one_window_that_fits_the_screen(on_screen):
    batch = make_batch("breakout", 100, "human")
    batch.reset(seed=0)
    assert batch.render() == (None,) * 100
    height, width, _ = on_screen(batch).shape
    assert height <= pygame.display.get_desktop_sizes()[0][1]
    assert width / height == pytest.approx(480 / 580, abs=0.01)


def test_pygame_is_imported_only_for_a_picture():
    program = """
import sys, gymnasium as gym
for mode in ("rgb_array", "ansi"):
    env = gym.make("arcade_envs:ArcadeEnvs/Minesweeper-v0", render_mode=mode, backend="numpy")
    env.reset()
env.render()
sys.exit("pygame" in sys.modules)
"""
    assert subprocess.run([sys.executable, "-c", program]).returncode == 0
