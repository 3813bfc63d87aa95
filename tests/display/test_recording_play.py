import shutil
from pathlib import Path

import numpy as np
import pygame
import pytest
from visitor import Visitor

from arcade_envs.cli import main
from arcade_envs.controller import Controller
from arcade_envs.display.arcade import Arcade
from arcade_envs.minesweeper.codes import EXPLODED
from arcade_envs.minesweeper.ui import play as minesweeper_controls
from arcade_envs.replay import last_game_path, load_replay
from arcade_envs.replay.window import Playback


@pytest.fixture(autouse=True)
def in_empty_folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("board.txt").write_text("*...\n....\n..*.\n*...\n")


@pytest.fixture
def play(monkeypatch):
    """Runs the command up to its loop."""

    def start(arguments):
        started = []
        with monkeypatch.context() as patch:
            patch.setattr(Arcade, "run", lambda arcade: started.append(arcade))
            assert main(["play", *arguments.split()]) == 0
        return Visitor(*started)

    return start


def reveal(visitor, *cells):
    for cell in cells:
        visitor.click_at(visitor.arcade.controller.view.rect_of(*cell).center)


def leave(visitor):
    pygame.event.post(pygame.Event(pygame.QUIT))
    visitor.arcade.run()


def test_the_last_game_is_kept_with_the_times_of_the_players_clock(play, clock):
    visitor = play("minesweeper --board board.txt")
    reveal(visitor, (0, 1))
    clock.sleep(2)
    visitor.type("p")
    clock.sleep(100)
    visitor.type("p")
    reveal(visitor, (2, 2))
    visitor.type("r")
    leave(visitor)
    replay = load_replay(last_game_path())
    assert replay.actions == [1, 10]
    assert replay.times == pytest.approx([0, 2], abs=0.3)
    assert replay.end["grid"][2][2] == EXPLODED


def test_every_game_from_the_menu_is_recorded(play):
    visitor = play("--record games")
    visitor.click("Play")
    reveal(visitor, (4, 4))
    visitor.type("t")
    reveal(visitor, (4, 4))
    visitor.type("m right return space")
    leave(visitor)
    first, retried, breakout = map(load_replay, sorted(Path("games").iterdir()))
    assert np.array_equal(first.end["grid"], retried.end["grid"])
    assert breakout.env_id == "ArcadeEnvs/Breakout-v0"
    assert breakout.end["served"]


@pytest.fixture
def lost_game(play):
    visitor = play("breakout --set lives=1")
    visitor.type("v")
    assert visitor.title.startswith("Breakout")  # there is nothing to review yet
    slots = visitor.arcade.controller.game.slots
    slots["served"], slots["ball_y"], slots["ball_vy"] = True, 585, 5
    visitor.arcade.tick()
    return visitor


def review_until(visitor, event, monkeypatch):
    """Press V, and return the title under which the review then gets this event."""
    titles = []

    def advance(*_):
        titles.append(visitor.title)
        pygame.event.post(event)

    monkeypatch.setattr(Playback, "advance", advance)
    pygame.event.post(pygame.Event(pygame.KEYDOWN, key=pygame.K_v))
    visitor.arcade.tick()
    return titles[0]


def test_v_reviews_an_ended_game_in_its_window_and_esc_returns(lost_game, monkeypatch):
    escape = pygame.Event(pygame.KEYDOWN, key=pygame.K_ESCAPE)
    assert review_until(lost_game, escape, monkeypatch).startswith("Replay")
    assert lost_game.arcade.running
    assert (lost_game.title, lost_game.arcade.window.size) == ("Breakout: 1 life", (480, 580))


def test_closing_the_window_in_a_review_ends_the_command(lost_game, monkeypatch):
    review_until(lost_game, pygame.Event(pygame.QUIT), monkeypatch)
    assert not lost_game.arcade.running


def test_a_failed_recording_ends_no_game(play, caplog):
    visitor = play("--record games")
    shutil.rmtree("games")
    Path("games").touch()
    visitor.type("right return space r")
    assert caplog.text.count("not recorded") == 1
    assert visitor.arcade.running


def test_a_plain_controller_is_run_and_recorded(monkeypatch):
    class Scripted(Controller):
        def handle(self, event):
            pass

        def advance(self):
            self.env.reset(seed=0)
            self.env.step(7)
            self.running = False

    monkeypatch.setattr(
        minesweeper_controls, "start", lambda env_id, settings, seed: Scripted(env_id, settings)
    )
    assert main(["play", "minesweeper", "--record", "games"]) == 0
    assert [load_replay(path).actions for path in Path("games").iterdir()] == [[7]]
