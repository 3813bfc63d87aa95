"""The part of a board that a person's window shows: its size, zoom and scrolling."""

import math

import pygame

from arcade_envs.display.widgets import BLUE, PANEL
from arcade_envs.display.window import Size, room_on_screen
from arcade_envs.minesweeper.ui.geometry import BAR_HEIGHT, MARGIN, Layout, face_in

FOOTER_HEIGHT = 88

_AROUND_CELLS = (2 * MARGIN, BAR_HEIGHT + 2 * MARGIN + FOOTER_HEIGHT)
_SMALLEST_FRAME = (456, 320)
_SMALLEST_CELL, _COMFORTABLE_CELL, _USUAL_CELL, _LARGEST_CELL = 4, 20, 32, 96
_BAR_WIDTH, _SHORTEST_THUMB = 8, 24
_SCROLL_STEP, _ZOOM_STEP = 64, 1.25

_ZOOM_KEYS = {
    **dict.fromkeys([pygame.K_PLUS, pygame.K_EQUALS, pygame.K_KP_PLUS], 1),
    **dict.fromkeys([pygame.K_MINUS, pygame.K_KP_MINUS], -1),
}
_SCROLL_KEYS = {pygame.K_LEFT: (1, 0), pygame.K_RIGHT: (-1, 0), pygame.K_UP: (0, 1), pygame.K_DOWN: (0, -1)}


def window_size(rows: int, cols: int) -> Size:
    """The window in which to start on a board."""
    cell = min(48, max(_USUAL_CELL, (_SMALLEST_FRAME[0] - _AROUND_CELLS[0]) // cols))
    room = [length - around for length, around in zip(room_on_screen(), _AROUND_CELLS, strict=True)]
    cell = max(_COMFORTABLE_CELL, min(cell, room[0] // cols, room[1] // rows))
    width, height = min(cols * cell, room[0]) + _AROUND_CELLS[0], min(rows * cell, room[1]) + _AROUND_CELLS[1]
    return max(width, _SMALLEST_FRAME[0]), max(height, _SMALLEST_FRAME[1])


class View(Layout):
    """Cells grow and shrink with the window, down to a comfortable size, until the person zooms."""

    def __init__(self, rows: int, cols: int, window: Size) -> None:
        self._rows, self._cols = rows, cols
        self._zoomed: int | None = None
        self._dragged: int | None = None  # the axis whose scroll bar is held
        self._pointer = (-1, -1)
        self.board = self.visible = pygame.Rect(MARGIN, BAR_HEIGHT + MARGIN, 1, 1)
        self.fit(window)

    def fit(self, window: Size) -> None:
        """Fill the window. One that is too small for the buttons gets a larger frame, to scale down."""
        zoom = max(1, *(least / length for least, length in zip(_SMALLEST_FRAME, window, strict=True)))
        width, height = self.size = round(window[0] * zoom), round(window[1] * zoom)
        top = BAR_HEIGHT + MARGIN
        self._room = pygame.Rect(MARGIN, top, width - _AROUND_CELLS[0], height - _AROUND_CELLS[1])
        self.face = face_in(width)
        self._arrange(self.visible.center)

    @property
    def scrolls(self) -> bool:
        return self.board != self.visible

    def follow(self, event: pygame.event.Event) -> None:
        self._pointer = getattr(event, "pos", self._pointer)
        if event.type == pygame.MOUSEWHEEL:
            self._turn_wheel(event.precise_x, event.precise_y)
        elif event.type == pygame.KEYDOWN:
            self._press(event.key)
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button == pygame.BUTTON_LEFT:
            hit = (
                axis for axis, track in self._tracks().items() if track.inflate(4, 4).collidepoint(event.pos)
            )
            self._dragged = next(hit, None)
        elif event.type == pygame.MOUSEBUTTONUP:
            self._dragged = None
        if (axis := self._dragged) is not None:
            share = (self._pointer[axis] - self._room[axis]) / self._room.size[axis]
            self.board[axis] = self._room.center[axis] - round(share * self.board.size[axis])
            self._scroll(0, 0)

    def draw_scroll_bars(self, frame: pygame.Surface) -> None:
        for axis, track in self._tracks().items():
            seen, whole, thumb = self.visible.size[axis], self.board.size[axis], track.copy()
            thumb[axis + 2] = max(_SHORTEST_THUMB, seen * seen // whole)
            scrolled = (self.visible[axis] - self.board[axis]) / (whole - seen)
            thumb[axis] += round(scrolled * (seen - thumb.size[axis]))
            pygame.draw.rect(frame, PANEL, track, border_radius=_BAR_WIDTH)
            pygame.draw.rect(frame, BLUE, thumb, border_radius=_BAR_WIDTH)

    def _tracks(self) -> dict[int, pygame.Rect]:
        seen = self.visible
        below = pygame.Rect(seen.left, seen.bottom + 3, seen.width, _BAR_WIDTH)
        beside = pygame.Rect(seen.right + 2, seen.top, _BAR_WIDTH, seen.height)
        return {
            axis: one for axis, one in enumerate([below, beside]) if self.board.size[axis] > seen.size[axis]
        }

    def _turn_wheel(self, across: float, up: float) -> None:
        held = pygame.key.get_mods()
        if held & (pygame.KMOD_CTRL | pygame.KMOD_GUI):
            self._zoom(up, self._pointer)
        elif held & pygame.KMOD_SHIFT and not across:
            self._scroll(up, 0)
        else:
            self._scroll(-across, up)

    def _press(self, key: int) -> None:
        if key in _ZOOM_KEYS:
            self._zoom(_ZOOM_KEYS[key], self.visible.center)
        elif key in _SCROLL_KEYS:
            self._scroll(*(2 * steps for steps in _SCROLL_KEYS[key]))
        elif key in (pygame.K_0, pygame.K_KP_0):
            self._zoomed = None
            self._arrange(self.visible.center)

    def _zoom(self, steps: float, around: tuple[int, int]) -> None:
        away = math.ceil if steps > 0 else math.floor
        smallest = min(max(self._fitting_cell(), _SMALLEST_CELL), _COMFORTABLE_CELL)
        self._zoomed = min(max(away(self.cell * _ZOOM_STEP**steps), smallest), _LARGEST_CELL)
        self._arrange(around)

    def _fitting_cell(self) -> int:
        return min(self._room.width // self._cols, self._room.height // self._rows)

    def _arrange(self, around: tuple[int, int]) -> None:
        """Size the cells, while the board stays put under one point."""
        self.cell = self._zoomed or min(max(self._fitting_cell(), _COMFORTABLE_CELL), _LARGEST_CELL)
        old, self.board = self.board, pygame.Rect(0, 0, self._cols * self.cell, self._rows * self.cell)
        for axis, point in enumerate(around):
            self.board[axis] = point - round((point - old[axis]) * self.board.size[axis] / old.size[axis])
        self._scroll(0, 0)

    def _scroll(self, right: float, down: float) -> None:
        """Move the board by some steps. It is centred where it fits, and leaves no gap where it does not."""
        for axis, steps in enumerate((right, down)):
            spare = self._room.size[axis] - self.board.size[axis]
            offset = self.board[axis] + round(steps * _SCROLL_STEP) - self._room[axis]
            self.board[axis] = self._room[axis] + (spare // 2 if spare >= 0 else min(max(offset, spare), 0))
        self.visible = self.board.clip(self._room)
