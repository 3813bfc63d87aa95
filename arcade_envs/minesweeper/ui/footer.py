"""The line of status and the buttons below the board, which only `play` shows."""

import functools

import pygame

from arcade_envs.display.drawing import BLACK, mix, place, sprite, text
from arcade_envs.minesweeper.ui import art
from arcade_envs.minesweeper.ui.geometry import MARGIN

HEIGHT = 62
BUTTONS = ("Restart", "Hint", "Quit")

_BUTTON_SIZE, _BUTTON_PITCH = (90, 30), 99
_STATUS_INK = mix(art.INK, art.BACKGROUND, 0.25)


class Footer:
    def __init__(self, frame_size: tuple[int, int]) -> None:
        middle, bottom = frame_size[0] // 2, frame_size[1] - MARGIN
        self._status_centre = (middle, bottom - HEIGHT + 16)
        self.buttons = {name: pygame.Rect((0, 0), _BUTTON_SIZE) for name in BUTTONS}
        for offset, rect in enumerate(self.buttons.values(), start=-1):
            rect.midbottom = (middle + offset * _BUTTON_PITCH, bottom)

    def draw(self, frame: pygame.Surface, status: str, lit: set[str | None]) -> None:
        place(frame, text(status, 21, _STATUS_INK), center=self._status_centre)
        for name, rect in self.buttons.items():
            frame.blit(_button(name, name in lit), rect)


@functools.cache
def _button(name: str, lit: bool) -> pygame.Surface:
    colour = art.COVER if lit else mix(art.COVER, BLACK, 0.55)
    picture = sprite(_BUTTON_SIZE, colour, lambda pen: pen.box(colour, 0, 0, *_BUTTON_SIZE, 7))
    place(picture, text(name, 22, art.INK), midtop=(_BUTTON_SIZE[0] // 2, 9))
    return picture
