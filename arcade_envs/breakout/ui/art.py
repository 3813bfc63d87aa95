"""Breakout's pictures: the starry field, bricks, paddle and ball."""

import bisect
import functools

import pygame

from arcade_envs.breakout import constants as c
from arcade_envs.display.drawing import BLACK, WHITE, Colour, Pen, mix, new_surface, place, sprite, text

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


@functools.cache
def background() -> pygame.Surface:
    picture = new_surface((c.WIDTH, c.HEIGHT), SPACE)
    for star in range(_STARS):
        grey = 30 + 15 * (star % 4)
        picture.fill((grey, grey, grey + 20), (137 * star % c.WIDTH, 251 * star % c.HEIGHT, 2, 2))
    picture.fill(BAR, (0, 0, c.WIDTH, c.BAR_HEIGHT))
    picture.fill(BLUE, (0, c.BAR_HEIGHT - 1, c.WIDTH, 2))
    return picture


def brick_colour(full_hit_points: int) -> Colour:
    return _BRICK_COLOURS[-bisect.bisect(c.TOUGHNESS, full_hit_points)]


@functools.cache
def brick(full_hit_points: int, hit_points: int) -> pygame.Surface:
    share, colour = hit_points / full_hit_points, brick_colour(full_hit_points)
    body = mix(BLACK, colour, 0.4 + 0.6 * share)

    def paint(pen: Pen) -> None:
        pen.box(mix(body, WHITE, 0.1 + 0.25 * share), 0, 0, c.BRICK_WIDTH, c.BRICK_HEIGHT, 4)
        pen.box(body, 1, 1, c.BRICK_WIDTH - 2, c.BRICK_HEIGHT - 2, 3)

    picture = sprite((c.BRICK_WIDTH, c.BRICK_HEIGHT), SPACE, paint)
    place(
        picture,
        text(str(hit_points), 19, mix(colour, WHITE, 0.75)),
        center=picture.get_rect().center,
    )
    return picture


@functools.cache
def paddle(width: int) -> pygame.Surface:
    def paint(pen: Pen) -> None:
        pen.box(BLUE, 0, 0, width, c.PADDLE_HEIGHT, c.PADDLE_HEIGHT / 2)
        pen.box(LIGHT_BLUE, 6, 2, width - 12, 3, 1.5)

    return sprite((width, c.PADDLE_HEIGHT), BLUE, paint)


@functools.cache
def ball() -> pygame.Surface:
    middle = c.RADIUS + _HALO

    def paint_body(pen: Pen) -> None:
        pen.disc(LIGHT_BLUE, middle, middle, c.RADIUS)
        pen.disc(WHITE, middle - 2.5, middle - 2.5, 2.5)

    size = (2 * middle, 2 * middle)
    picture = sprite(size, BLUE, lambda pen: pen.disc(BLUE, middle, middle, middle))
    picture.fill((*WHITE, 130), special_flags=pygame.BLEND_RGBA_MULT)
    picture.blit(sprite(size, LIGHT_BLUE, paint_body), (0, 0))
    return picture


@functools.cache
def life() -> pygame.Surface:
    return sprite((14, 14), RED, lambda pen: pen.disc(RED, 7, 7, 6.5))
