import json

import gymnasium as gym
import numpy as np
import pygame
import pytest

from arcade_envs.breakout.ui import play

BREAKOUT = "ArcadeEnvs/Breakout-v0"
WALLS = "ArcadeEnvs/BreakoutWalls-v0"


@pytest.fixture
def game():
    return play.start(BREAKOUT, {}, 0)


def post(kind, key):
    pygame.event.post(pygame.Event(kind, key=key))


def tap(key):
    post(pygame.KEYDOWN, key)
    post(pygame.KEYUP, key)


def after(game, ticks):
    for _ in range(ticks):
        game.tick()
    return game.env.unwrapped.get_state()


def edit(game, **values):
    game.env.unwrapped.set_state({**after(game, 0), **values})


def shows(picture, colour):
    return (picture[60:] == colour).all(axis=-1).any()


def test_only_the_player_serves_and_a_tick_is_a_sixtieth_of_a_second(game, clock):
    after(game, 1)
    began = clock.now
    state = after(game, 90)
    assert (state["served"], state["frames"]) == (False, 91)
    assert clock.now - began == pytest.approx(1.5)
    tap(pygame.K_SPACE)
    assert after(game, 1)["ball_vy"] < 0


@pytest.mark.parametrize(("left", "right"), [(pygame.K_LEFT, pygame.K_RIGHT), (pygame.K_a, pygame.K_d)])
def test_the_latest_held_key_moves_the_paddle(game, left, right):
    post(pygame.KEYDOWN, left)
    assert after(game, 5)["paddle_x"] == 240 - 35
    post(pygame.KEYDOWN, right)
    assert after(game, 2)["paddle_x"] == 240 - 21
    post(pygame.KEYUP, right)
    assert after(game, 1)["paddle_x"] == 240 - 28
    post(pygame.KEYUP, left)
    tap(right)
    assert after(game, 3)["paddle_x"] == 240 - 21


def point_at(x, y=300):
    pygame.event.post(pygame.Event(pygame.MOUSEMOTION, pos=(x, y)))


def click(position, button=pygame.BUTTON_LEFT):
    for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
        pygame.event.post(pygame.Event(kind, pos=position, button=button))


def test_the_paddle_follows_the_mouse_at_its_own_speed_until_a_key_takes_over(game):
    point_at(100)
    assert after(game, 5)["paddle_x"] == 240 - 35
    assert [after(game, ticks)["paddle_x"] for ticks in (20, 1, 1)] == [100] * 3
    tap(pygame.K_RIGHT)
    assert after(game, 5)["paddle_x"] == 107
    game.follows_mouse = False
    point_at(400)
    assert after(game, 5)["paddle_x"] == 107


@pytest.mark.parametrize("width", [20, 133, 480])
def test_the_mouse_takes_any_paddle_to_both_sides(width):
    game = play.start(WALLS, {"paddle_width": width}, 0)
    point_at(0)
    assert after(game, 35)["paddle_x"] == width / 2
    point_at(479)
    assert after(game, 70)["paddle_x"] == 480 - width / 2


def test_the_mouse_aims_at_the_same_place_in_a_resized_window(game, on_screen):
    after(game, 1)
    game.window._window.size = (640, 290)  # half the size, between bars 200 wide
    after(game, 1)
    point_at(200 + 50)
    assert after(game, 25)["paddle_x"] == 100
    assert on_screen(game.env)[276, 250].tolist() == [56, 138, 221]


def test_the_mouse_serves_pauses_and_resumes(game):
    click((240, 300))
    assert after(game, 1)["served"]
    click((240, 300), pygame.BUTTON_RIGHT)
    assert after(game, 3)["frames"] == 1
    click(game.buttons.rects["Resume"].center)
    assert after(game, 1)["frames"] == 2


@pytest.mark.parametrize("key", [pygame.K_p, pygame.K_m, pygame.K_r, pygame.K_LEFT])
def test_the_mouse_stays_in_the_window_only_while_it_steers_a_rally(game, key):
    def confined():
        after(game, 2)
        return game.window._window.grab_mouse

    point_at(100)
    assert not confined()
    click((100, 300))
    assert confined()
    tap(key)
    assert not confined()


def test_a_pause_stops_the_game(game, on_screen):
    tap(pygame.K_SPACE)
    flying = after(game, 3)
    tap(pygame.K_p)
    tap(pygame.K_LEFT)
    np.testing.assert_equal(after(game, 3), flying)
    assert shows(on_screen(game.env), (250, 199, 117))
    tap(pygame.K_p)
    assert after(game, 1)["frames"] == 4
    assert not shows(on_screen(game.env), (250, 199, 117))


def test_leaving_the_window_pauses_a_rally(game):
    tap(pygame.K_SPACE)
    after(game, 2)
    game.window._window.hide()
    game.window.wait(60)  # the window looks at the event first, and must pass it on
    assert after(game, 3)["frames"] == 2


def test_game_over_saves_the_score_and_r_restarts(game, on_screen, best_file):
    edit(game, lives=1, score=770, served=True, ball_y=585.0, ball_vy=5.0)
    assert after(game, 3)["lives"] == 0
    assert shows(on_screen(game.env), (226, 75, 74))
    assert json.loads(best_file.read_text())["best"] == {"breakout lives=3 level=1": 770}
    tap(pygame.K_r)
    state = after(game, 1)
    assert (state["lives"], state["score"], state["frames"], game.viewer.best) == (3, 0, 1, 770)


@pytest.mark.parametrize(
    "event", [pygame.Event(pygame.QUIT), pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)]
)
def test_quitting_midway_keeps_the_score(game, best_file, event):
    edit(game, score=50)
    pygame.event.post(event)
    game.run()
    assert list(json.loads(best_file.read_text())["best"].values()) == [50]


def test_retry_keeps_a_random_wall():
    game = play.start(WALLS, {}, 0)
    first = after(game, 2)["wall"]
    tap(pygame.K_t)
    state = after(game, 1)
    assert (state["frames"], state["wall"].tolist()) == (1, first.tolist())
    tap(pygame.K_r)
    assert not np.array_equal(after(game, 1)["wall"], first)


@pytest.mark.parametrize(
    ("settings", "ending"),
    [
        ({"wall": "classic", "num_tasks": 5}, ""),
        ({"wall": "classic", "paddle_width": 60, "ball_speed": 0.5}, " paddle_width=60.0 ball_speed=0.5"),
        ({"num_tasks": 5}, " wall=random num_tasks=5 start_task=0"),
        (
            {"wall": np.eye(6, 8, dtype=int) * 13},
            " wall=d0000000/0d000000/00d00000/000d0000/0000d000/00000d00",
        ),
    ],
)
def test_a_best_score_on_walls_names_what_differs_from_the_classic_game(settings, ending, best_file):
    game = play.start(WALLS, settings, 0)
    edit(game, score=50)
    game.close()
    assert json.loads(best_file.read_text())["best"] == {f"breakout lives=3 level=1{ending}": 50}


def test_sparks_fall_from_a_struck_brick_and_fade(game, on_screen):
    def below_the_bricks():
        return on_screen(game.env)[215:300, :200]

    after(game, 1)
    empty = below_the_bricks()
    edit(game, served=True, ball_x=100.0, ball_y=223.0, ball_vy=-4.0)
    assert after(game, 1)["score"] == 20
    edit(game, ball_x=400.0, ball_y=400.0, ball_vy=0.0)
    after(game, 24)
    assert not np.array_equal(below_the_bricks(), empty)
    after(game, 4)
    assert np.array_equal(below_the_bricks(), empty)


def test_gymnasiums_play_needs_no_key_map(monkeypatch):
    matplotlib = pytest.importorskip("matplotlib")
    monkeypatch.setattr(matplotlib, "use", lambda _: None)  # or the import switches every test to Tk
    from gymnasium.utils.play import play as gymnasium_play

    script = [
        pygame.Event(pygame.KEYDOWN, key=pygame.K_SPACE),
        pygame.Event(pygame.KEYDOWN, key=pygame.K_RIGHT),
        pygame.Event(pygame.KEYUP, key=pygame.K_SPACE),
        pygame.Event(pygame.KEYUP, key=pygame.K_RIGHT),
        pygame.Event(pygame.KEYDOWN, key=pygame.K_a),
        pygame.Event(pygame.QUIT),
    ]
    taken = []

    def follow(before, after, action, *_):
        taken.append(env.unwrapped.get_action_meanings()[action])
        pygame.event.post(script.pop(0))

    env = gym.make(BREAKOUT, render_mode="rgb_array", backend="numpy")
    gymnasium_play(env, callback=follow)
    assert taken == ["NOOP", "FIRE", "RIGHT", "RIGHT", "NOOP", "LEFT"]
