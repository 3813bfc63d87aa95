"""Drawing helpers that the viewers share. They work without a display."""

import functools
import itertools
from collections.abc import Callable

import numpy as np
import pygame

Colour = tuple[int, int, int]

WHITE: Colour = (255, 255, 255)
BLACK: Colour = (0, 0, 0)

_OVERSAMPLING = 4


def mix(colour: Colour, other: Colour, share: float) -> Colour:
    """`colour`, moved `share` of the way to `other`."""
    red, green, blue = (round(a + (b - a) * share) for a, b in zip(colour, other, strict=True))
    return red, green, blue


def new_surface(size: tuple[int, int], colour: Colour = BLACK) -> pygame.Surface:
    """An opaque surface. Its depth is fixed, so that pictures do not depend on the screen's."""
    surface = pygame.Surface(size, depth=32)
    surface.fill(colour)
    return surface


def sprite(size: tuple[int, int], behind: Colour, paint: Callable[["Pen"], None]) -> pygame.Surface:
    """A picture with smooth edges, which fade to a transparent `behind`."""
    large = pygame.Surface((size[0] * _OVERSAMPLING, size[1] * _OVERSAMPLING), pygame.SRCALPHA)
    large.fill((*behind, 0))
    paint(Pen(large, _OVERSAMPLING))
    return pygame.transform.smoothscale(large, size)


class Pen:
    """Draws shapes on a surface, in units of `scale` pixels."""

    def __init__(self, surface: pygame.Surface, scale: float) -> None:
        self._surface, self._scale = surface, scale

    def zoomed(self, factor: float) -> "Pen":
        return Pen(self._surface, self._scale * factor)

    def box(self, colour: Colour, x: float, y: float, width: float, height: float, radius: float = 0) -> None:
        *rect, corner = (round(length * self._scale) for length in (x, y, width, height, radius))
        pygame.draw.rect(self._surface, colour, rect, border_radius=corner)

    def disc(self, colour: Colour, x: float, y: float, radius: float) -> None:
        pygame.draw.circle(self._surface, colour, (x * self._scale, y * self._scale), radius * self._scale)

    def polygon(self, colour: Colour, *points: tuple[float, float]) -> None:
        pygame.draw.polygon(self._surface, colour, [(x * self._scale, y * self._scale) for x, y in points])

    def stroke(self, colour: Colour, width: float, *points: tuple[float, float]) -> None:
        """A line through the points, with round ends."""
        for start, end in itertools.pairwise(points):
            a, b = pygame.Vector2(start), pygame.Vector2(end)
            side = (b - a).normalize().rotate(90) * width / 2
            self.polygon(colour, *((p.x, p.y) for p in (a + side, b + side, b - side, a - side)))
        for x, y in points:
            self.disc(colour, x, y, width / 2)


@functools.lru_cache(maxsize=512)
def line_of_text(words: str, size: int, colour: Colour) -> pygame.Surface:
    """Words in Pygame's own font, at the full height of a line."""
    # The picture is cached but not the font, which dies when anyone calls pygame.quit().
    pygame.font.init()
    return pygame.font.Font(None, size).render(words, True, colour)


@functools.lru_cache(maxsize=512)
def text(words: str, size: int, colour: Colour) -> pygame.Surface:
    """Words cropped to their ink."""
    rendered = line_of_text(words, size, colour)
    return rendered.subsurface(rendered.get_bounding_rect())


def place(surface: pygame.Surface, picture: pygame.Surface, **anchor: tuple[float, float]) -> None:
    """Draw `picture` at an anchor of its rectangle, such as `center=(x, y)`."""
    surface.blit(picture, picture.get_rect(**anchor))


def as_surface(pixels: np.ndarray) -> pygame.Surface:
    """A surface that shares the memory of a contiguous uint8 (height, width, 3) array."""
    height, width, _ = pixels.shape
    return pygame.image.frombuffer(pixels.data, (width, height), "RGB")


def to_array(surface: pygame.Surface) -> np.ndarray:
    pixels = np.empty((surface.get_height(), surface.get_width(), 3), np.uint8)
    as_surface(pixels).blit(surface, (0, 0))
    return pixels
