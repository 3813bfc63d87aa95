"""Pictures of Breakout: the field, the score bar and the overlays."""

import numpy as np
import pygame

from arcade_envs.breakout import constants as c
from arcade_envs.breakout.game import Breakout
from arcade_envs.breakout.ui import art
from arcade_envs.breakout.ui.particles import Particles
from arcade_envs.display.drawing import Colour, as_surface, place, text

_MARGIN = 20
_MOST_LIFE_DOTS = 6
_MIDDLE = c.WIDTH // 2


class Viewer:
    """The game's picture with what only a person needs: sparks, the best score and hints on the keys."""

    def __init__(self, game: Breakout, *, for_player: bool = False) -> None:
        self.best = 0
        self.paused = False
        self.over = False
        """Set when a limit ends the game while lives are left."""
        self._game, self._for_player, self._particles = game, for_player, Particles()

    def draw(self) -> pygame.Surface:
        slot = self._game.slots[0]
        self.best = max(self.best, int(slot["score"]))
        frame = _draw_field(slot)
        self._particles.follow(slot)
        self._particles.draw(frame, int(slot["frames"]))
        _draw_bar(frame, slot, self.best)
        if slot["lives"] == 0 or self.over:
            _draw_game_over(frame, slot)
            _write(frame, f"Best {self.best:,}", 26, art.FAINT_INK, 362)
            if self._for_player:
                _write(frame, "Press R to play again", 26, art.GREEN, 412)
        elif self.paused:
            _dim(frame)
            _write(frame, "PAUSED", 72, art.AMBER, 290)
            _write(frame, "Press P to go on", 26, art.INK, 345)
        elif self._for_player and not slot["served"]:
            _write(frame, "Click or press SPACE to serve", 30, art.INK, 380)
            _write(frame, "Mouse or arrows move      P pauses      M for the menu", 21, art.FAINT_INK, 412)
        return frame


def frame_shape(game: Breakout) -> tuple[int, int, int]:
    return c.HEIGHT, c.WIDTH, 3


def draw_observations(game: Breakout, out: np.ndarray) -> None:
    for index, slot in enumerate(game.slots):
        frame = _draw_field(slot)
        _draw_bar(frame, slot, None)
        if slot["lives"] == 0:
            _draw_game_over(frame, slot)
        as_surface(out[index]).blit(frame, (0, 0))


def _draw_field(slot: np.void) -> pygame.Surface:
    frame = art.background().copy()
    for brick, hit_points in enumerate(slot["bricks"].tolist()):
        if hit_points:
            frame.blit(art.brick(int(slot["wall"][brick]), hit_points), art.brick_rect(brick))
    place(frame, art.paddle(round(slot["paddle_width"])), midtop=(round(slot["paddle_x"]), c.PADDLE_TOP))
    place(frame, art.ball(), center=(round(slot["ball_x"]), round(slot["ball_y"])))
    return frame


def _draw_bar(frame: pygame.Surface, slot: np.void, best: int | None) -> None:
    middle = c.BAR_HEIGHT // 2
    place(frame, text(f"{slot['score']:,}", 34, art.INK), topleft=(_MARGIN, 19 if best is None else 10))
    if best is not None:
        place(frame, text(f"BEST {best:,}", 19, art.FAINT_INK), topleft=(_MARGIN, 37))
    place(frame, text(f"LEVEL {slot['level']:,}", 26, art.GREEN), center=(_MIDDLE, middle))
    if slot["ball_speed"] != 1:
        place(frame, text(f"SPEED x{slot['ball_speed']:.3g}", 17, art.AMBER), center=(_MIDDLE, middle + 17))
    lives, right = int(slot["lives"]), c.WIDTH - _MARGIN
    if lives > _MOST_LIFE_DOTS:
        place(frame, text(f"{lives:,}", 26, art.RED), midright=(right - 20, middle))
    for dot in range(1 if lives > _MOST_LIFE_DOTS else lives):
        place(frame, art.life(), midright=(right - 20 * dot, middle))


def _draw_game_over(frame: pygame.Surface, slot: np.void) -> None:
    _dim(frame)
    _write(frame, "GAME OVER", 72, art.RED, 270)
    _write(frame, f"Score {slot['score']:,}", 36, art.INK, 328)


def _dim(frame: pygame.Surface) -> None:
    field = (0, c.BAR_HEIGHT + 1, c.WIDTH, c.HEIGHT)
    frame.fill((90, 90, 90), field, special_flags=pygame.BLEND_RGB_MULT)


def _write(frame: pygame.Surface, words: str, size: int, colour: Colour, y: int) -> None:
    place(frame, text(words, size, colour), center=(_MIDDLE, y))
