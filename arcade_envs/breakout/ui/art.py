"""Breakout's pictures: the starry field, bricks, paddle and ball, each at any scale."""

import bisect
import functools

import pygame

from arcade_envs.breakout import constants as c
from arcade_envs.display.drawing import BLACK, WHITE, Colour, Pen, mix, new_surface, scaled, sprite, text

SIZE = (c.WIDTH, c.HEIGHT)

SPACE: Colour = (3, 8, 16)
BAR: Colour = (8, 14, 26)
BLUE: Colour = (56, 138, 221)
LIGHT_BLUE: Colour = (133, 183, 235)
INK: Colour = (220, 225, 235)
FAINT_INK: Colour = (100, 115, 130)
GREEN: Colour = (93, 202, 165)
RED: Colour = (226, 75, 74)
AMBER: Colour = (250, 199, 117)
_BRICK_COLOURS: list[Colour] = [  # the toughest first
    (83, 74, 183),
    (24, 95, 165),
    (15, 110, 86),
    (59, 109, 17),
    (186, 117, 23),
    (152, 60, 29),
]

_STARS = 80
_HALO = 3


def brick_rect(brick: int) -> pygame.Rect:
    row, col = divmod(brick, c.COLS)
    left, top = c.BRICKS_LEFT + c.COL_PITCH * col, c.BRICKS_TOP + c.ROW_PITCH * row
    return pygame.Rect(left, top, c.BRICK_WIDTH, c.BRICK_HEIGHT)


@functools.lru_cache(maxsize=4)
def background(scale: float) -> pygame.Surface:
    pen = Pen(new_surface(scaled(SIZE, scale), SPACE), scale)
    for star in range(_STARS):
        grey = 30 + 15 * (star % 4)
        pen.box((grey, grey, grey + 20), 137 * star % c.WIDTH, 251 * star % c.HEIGHT, 2, 2)
    pen.box(BAR, 0, 0, c.WIDTH, c.BAR_HEIGHT)
    pen.box(BLUE, 0, c.BAR_HEIGHT - 1, c.WIDTH, 2)
    return pen.surface


def brick_colour(full_hit_points: int) -> Colour:
    return _BRICK_COLOURS[-bisect.bisect(c.TOUGHNESS, full_hit_points)]


@functools.lru_cache(maxsize=256)
def brick(full_hit_points: int, hit_points: int, scale: float) -> pygame.Surface:
    share, colour = hit_points / full_hit_points, brick_colour(full_hit_points)
    body = mix(BLACK, colour, 0.4 + 0.6 * share)

    def paint(pen: Pen) -> None:
        pen.box(mix(body, WHITE, 0.1 + 0.25 * share), 0, 0, c.BRICK_WIDTH, c.BRICK_HEIGHT, 4)
        pen.box(body, 1, 1, c.BRICK_WIDTH - 2, c.BRICK_HEIGHT - 2, 3)

    picture = sprite((c.BRICK_WIDTH, c.BRICK_HEIGHT), SPACE, paint, scale)
    number = text(str(hit_points), round(19 * scale), mix(colour, WHITE, 0.75))
    Pen(picture).place(number, center=picture.get_rect().center)
    return picture


@functools.lru_cache(maxsize=512)
def paddle(width: int, scale: float) -> pygame.Surface:
    def paint(pen: Pen) -> None:
        pen.box(BLUE, 0, 0, width, c.PADDLE_HEIGHT, c.PADDLE_HEIGHT / 2)
        pen.box(LIGHT_BLUE, 6, 2, width - 12, 3, 1.5)

    return sprite((width, c.PADDLE_HEIGHT), BLUE, paint, scale)


@functools.lru_cache(maxsize=4)
def ball(scale: float) -> pygame.Surface:
    middle = c.RADIUS + _HALO

    def paint_body(pen: Pen) -> None:
        pen.disc(LIGHT_BLUE, middle, middle, c.RADIUS)
        pen.disc(WHITE, middle - 2.5, middle - 2.5, 2.5)

    size = (2 * middle, 2 * middle)
    picture = sprite(size, BLUE, lambda pen: pen.disc(BLUE, middle, middle, middle), scale)
    picture.fill((*WHITE, 130), special_flags=pygame.BLEND_RGBA_MULT)
    picture.blit(sprite(size, LIGHT_BLUE, paint_body, scale), (0, 0))
    return picture


@functools.lru_cache(maxsize=4)
def life(scale: float) -> pygame.Surface:
    return sprite((14, 14), RED, lambda pen: pen.disc(RED, 7, 7, 6.5), scale)
