import json

import gymnasium as gym
import numpy as np
import pygame
import pytest

from arcade_envs.breakout.ui import play

BREAKOUT = "ArcadeEnvs/Breakout-v0"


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
    began = clock.now
    state = after(game, 90)
    assert (state["served"], state["frames"]) == (False, 90)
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
    game.display.window._window.hide()
    game.env.render()  # the window looks at the event first, and must pass it on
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


def test_sparks_fall_from_a_struck_brick_and_fade(game, on_screen):
    def below_the_bricks():
        return on_screen(game.env)[215:300, :200]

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
