import json

import numpy as np
import pygame
import pytest
from pygame import BUTTON_LEFT as LEFT
from pygame import BUTTON_MIDDLE as MIDDLE
from pygame import BUTTON_RIGHT as RIGHT

from arcade_envs import minesweeper
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.ui import art, play, tiles

BEGINNER = "ArcadeEnvs/Minesweeper-v0"


class Player:
    """Plays through Pygame's event queue, and reads the window."""

    def __init__(self, controller, on_screen):
        self.controller, self.env, self.on_screen = controller, controller.env, on_screen

    def send(self, kind, **attributes):
        pygame.event.post(pygame.Event(kind, **attributes))
        self.controller.tick()

    def click(self, where, *buttons):
        self.hold(where, *buttons)
        self.release(where, *buttons)

    def hold(self, where, *buttons):
        for button in buttons:
            self.send(pygame.MOUSEBUTTONDOWN, pos=self.rect(where).center, button=button)

    def release(self, where, *buttons):
        for button in buttons:
            self.send(pygame.MOUSEBUTTONUP, pos=self.rect(where).center, button=button)

    def rect(self, where):
        if where == "face":
            return self.controller.layout.face
        if isinstance(where, str):
            return self.controller.footer.buttons[where]
        return self.controller.layout.rect_of(*where)

    def state(self, key):
        return self.env.unwrapped.get_state()[key]

    def picture(self, rect):
        return self.on_screen(self.env)[rect.top : rect.bottom, rect.left : rect.right]

    def sees(self, cell, tile):
        return np.array_equal(self.picture(self.rect(cell)), art.tile_picture(tile, self.rect(cell).width))

    def timer(self):
        return self.picture(pygame.Rect(200, 0, 112, 60))

    def ask_for_hint(self):
        self.send(pygame.KEYDOWN, key=pygame.K_h)
        self.controller._adviser._answer.result()
        self.controller.tick()

    def open_every_safe_cell(self):
        for cell in np.argwhere(~self.state("board") & (self.state("grid") == HIDDEN)).tolist():
            if self.state("grid")[tuple(cell)] == HIDDEN:
                self.click(cell, LEFT)


@pytest.fixture
def start(on_screen):
    return lambda seed=None, **flags: Player(play.start(BEGINNER, {}, seed, **flags), on_screen)


@pytest.fixture
def player(start, tmp_path):
    (tmp_path / "board.txt").write_text("*...\n....\n..*.\n*...\n")
    return start(board=tmp_path / "board.txt")


@pytest.mark.parametrize("buttons", [(LEFT, RIGHT), (RIGHT, LEFT), (MIDDLE,)])
def test_winning_with_a_chord(player, buttons):
    player.click((0, 1), LEFT)
    player.click((0, 0), RIGHT)
    player.hold((0, 1), *buttons)
    assert all(player.sees(cell, tiles.PRESSED) for cell in [(0, 2), (1, 0), (1, 1), (1, 2)])
    assert player.sees((0, 0), FLAG)
    assert player.sees((2, 1), HIDDEN)
    player.release((0, 1), *buttons)
    assert player.state("grid")[:2].tolist() == [[FLAG, 1, 0, 0], [1, 2, 1, 1]]
    assert player.state("steps") == 3

    calm = player.picture(player.rect("face"))
    player.open_every_safe_cell()
    assert player.controller.status().startswith("Won")
    red, green, blue = player.picture(player.rect((0, 3))).mean(axis=(0, 1))
    assert green > max(red, blue) + 20
    assert not np.array_equal(player.picture(player.rect("face")), calm)


def test_losing_by_a_chord_on_a_wrong_flag_and_restarting(player):
    player.click((0, 1), LEFT)
    player.click((1, 1), RIGHT)
    player.click((3, 0), RIGHT)
    player.click((0, 1), MIDDLE)
    assert player.sees((0, 0), EXPLODED)
    assert player.sees((1, 1), tiles.WRONG_FLAG)
    assert player.sees((2, 2), tiles.BARE_MINE)
    assert player.sees((3, 0), tiles.FLAGGED_MINE)
    player.click((3, 3), LEFT)
    assert player.sees((3, 3), HIDDEN)

    board = player.state("board")
    player.click("face", LEFT)
    assert (player.state("grid") == HIDDEN).all()
    assert np.array_equal(player.state("board"), board)


def test_a_move_happens_on_release_and_where_the_mouse_is_then(player):
    player.hold((0, 0), LEFT)
    assert player.sees((0, 0), tiles.PRESSED)
    player.release((0, 1), LEFT)
    assert player.sees((0, 0), HIDDEN)
    assert player.sees((0, 1), 1)


def test_marks_cycle_and_the_wheel_does_nothing(player):
    for tile in (FLAG, QUESTION, HIDDEN):
        player.click((1, 1), RIGHT)
        player.click((2, 2), pygame.BUTTON_WHEELUP)
        assert player.sees((1, 1), tile)
    assert player.state("steps") == 3


def test_the_restart_and_quit_buttons(player):
    player.click((0, 1), LEFT)
    player.click("Restart", LEFT)
    assert player.sees((0, 1), HIDDEN)
    assert player.controller.running
    player.click("Quit", LEFT)
    assert not player.controller.running


def test_the_timer_runs_from_the_first_move_to_the_end(player, clock):
    def changes_in_five_seconds():
        before = player.timer()
        clock.sleep(5)
        player.controller.tick()
        return not np.array_equal(player.timer(), before)

    assert not changes_in_five_seconds()
    player.click((0, 1), LEFT)
    assert changes_in_five_seconds()
    player.click((0, 0), LEFT)
    assert not changes_in_five_seconds()


@pytest.mark.parametrize("aid", [None, "seed", "hint"])
def test_only_an_unaided_win_sets_a_best_time(start, clock, best_file, aid):
    player = start(seed=1 if aid == "seed" else None, rows=3, cols=3, mines=4)
    player.click((1, 1), LEFT)
    began = clock.now
    if aid == "hint":
        player.ask_for_hint()
        player.send(pygame.KEYDOWN, key=pygame.K_h)
    clock.sleep(20)
    player.open_every_safe_cell()
    assert player.controller.status().startswith("Won")
    assert best_file.exists() == (aid is None)
    if aid is None:
        assert list(json.loads(best_file.read_text())["best"].values()) == [
            pytest.approx(clock.now - began, abs=0.1)
        ]


def test_the_heat_map_shows_the_chances_and_the_best_move(player):
    player.click((0, 1), LEFT)
    player.ask_for_hint()
    # One mine lies among the clue's five neighbours, and two among the other ten cells.
    best = player.rect(minesweeper.best_move(player.state("grid"), 3)).inflate(8, 8)
    clear = [cell for cell in np.ndindex(4, 4) if cell != (0, 1) and not best.colliderect(player.rect(cell))]
    assert len(clear) >= 6
    assert all(player.sees(cell, tiles.HEAT + 20) for cell in clear)
    assert player.on_screen(player.env)[best.top + 2, best.centerx].tolist() == [255, 255, 255]
    player.send(pygame.KEYDOWN, key=pygame.K_h)
    assert all(player.sees(cell, HIDDEN) for cell in clear)


def test_a_tangled_position_gets_a_move_but_no_heat_map(player, monkeypatch):
    def give_up(*_):
        raise minesweeper.TooTangledError

    monkeypatch.setattr(minesweeper, "mine_probabilities", give_up)
    player.ask_for_hint()
    assert "tangled" in player.controller.status()
    assert player.sees((3, 3), HIDDEN)
    assert not player.sees((0, 0), HIDDEN)


def test_cells_shrink_to_fit_the_screen(start):
    player = start(rows=70, cols=120, mines=2000)
    height, width, _ = player.on_screen(player.env).shape
    assert pygame.Rect((0, 0), pygame.display.get_desktop_sizes()[0]).contains(0, 0, width, height)
    player.click((69, 119), RIGHT)
    assert player.state("grid")[69, 119] == FLAG
    assert player.sees((69, 119), FLAG)
