"""The look that the menu and the games share: colours, lettering, buttons and the icon."""

import functools
from collections.abc import Container

import pygame

from arcade_envs.display.drawing import BLACK, WHITE, Colour, Pen, line_of_text, mix, place, sprite

BACKGROUND: Colour = (10, 16, 28)
PANEL: Colour = (20, 30, 48)
BLUE: Colour = (66, 108, 170)
INK: Colour = (220, 225, 235)
FAINT_INK: Colour = (134, 148, 170)
GOLD: Colour = (252, 208, 72)
RED: Colour = (255, 112, 100)

_BUTTON = mix(BLUE, BLACK, 0.55)


def write(
    frame: pygame.Surface, words: str, size: int, colour: Colour = INK, **anchor: tuple[float, float]
) -> None:
    place(frame, line_of_text(words, size, colour), **anchor)


@functools.lru_cache(maxsize=128)
def plate(size: tuple[int, int], colour: Colour, radius: int = 7) -> pygame.Surface:
    """A box with smooth corners."""
    return sprite(size, colour, lambda pen: pen.box(colour, 0, 0, *size, radius))


def spread(names: list[str], area: pygame.Rect, gap: int = 6) -> dict[str, pygame.Rect]:
    """One rectangle per name, side by side in `area`."""
    pitch = (area.width + gap) / len(names)
    return {
        name: pygame.Rect(area.left + round(index * pitch), area.top, round(pitch) - gap, area.height)
        for index, name in enumerate(names)
    }


class Buttons:
    """Named rectangles. One fires when the left mouse button is both pressed and released on it."""

    def __init__(self) -> None:
        self.rects: dict[str, pygame.Rect] = {}
        self._pointer = (-1, -1)
        self._pressed: str | None = None

    @property
    def hovered(self) -> str | None:
        return next((name for name, rect in self.rects.items() if rect.collidepoint(self._pointer)), None)

    @property
    def held(self) -> str | None:
        """The button that a release would fire."""
        return self._pressed if self._pressed == self.hovered else None

    def follow(self, event: pygame.event.Event) -> str | None:
        """Take an event, and return the button that it fires, if any."""
        self._pointer = (-1, -1) if event.type == pygame.WINDOWLEAVE else getattr(event, "pos", self._pointer)
        if event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            self._pressed = self.hovered
        elif event.type == pygame.MOUSEBUTTONUP and event.button == pygame.BUTTON_LEFT:
            fired, self._pressed = self.held, None
            return fired
        return None

    def draw(self, frame: pygame.Surface, name: str, lit: bool = False, label: str | None = None) -> None:
        rect, colour = self.rects[name], BLUE if lit else _BUTTON
        if name == self.hovered:
            colour = mix(colour, BLACK, 0.25) if name == self.held else mix(colour, WHITE, 0.12)
        frame.blit(plate(rect.size, colour), rect)
        write(frame, label or name, 21, WHITE if lit else INK, center=(rect.centerx, rect.centery + 1))

    def draw_row(
        self, frame: pygame.Surface, names: list[str], area: pygame.Rect, lit: Container[str | None] = ()
    ) -> None:
        """Lay out some more buttons, and draw them."""
        self.rects.update(spread(names, area))
        for name in names:
            self.draw(frame, name, name in lit)


@functools.cache
def icon(size: int) -> pygame.Surface:
    """A flag on a tile, under a row of bricks."""

    def paint(pen: Pen) -> None:
        pen = pen.zoomed(size / 64)
        pen.box(BLUE, 0, 0, 64, 64, 14)
        pen.box(PANEL, 3, 3, 58, 58, 11)
        for index, colour in enumerate([(93, 202, 165), GOLD, (133, 183, 235)]):
            pen.box(colour, 9 + 16 * index, 10, 14, 8, 2)
        pen.stroke(WHITE, 4, (26, 26), (26, 51))
        pen.stroke(WHITE, 5, (17, 53), (47, 53))
        pen.polygon((255, 92, 80), (28, 23), (50, 33), (28, 43))

    return sprite((size, size), BLUE, paint)
