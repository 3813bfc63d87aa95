"""Where things are in a picture of a Minesweeper board."""

import pygame

from arcade_envs.minesweeper.ui.art import FACE_SIZE

MARGIN = 12
BAR_HEIGHT = 64
LARGEST_CELL = 32
_NARROWEST = 312  # room for the counters and the face
_FRAME_ROOM = (1280, 1280)


class Layout:
    """The largest cells with which the picture fits into `room`, but at least one pixel."""

    def __init__(self, rows: int, cols: int, room: tuple[int, int] = _FRAME_ROOM, footer: int = 0) -> None:
        top = BAR_HEIGHT + MARGIN
        self.room_for_cells = (room[0] - 2 * MARGIN, room[1] - top - MARGIN - footer)
        self.cell = max(1, min(LARGEST_CELL, self.room_for_cells[0] // cols, self.room_for_cells[1] // rows))
        width = _even(max(_NARROWEST, cols * self.cell + 2 * MARGIN))
        self.board = pygame.Rect((width - cols * self.cell) // 2, top, cols * self.cell, rows * self.cell)
        self.size = (width, _even(self.board.bottom + MARGIN + footer))
        self.face = pygame.Rect((width - FACE_SIZE) // 2, (BAR_HEIGHT - FACE_SIZE) // 2, FACE_SIZE, FACE_SIZE)

    def cell_at(self, point: tuple[int, int]) -> tuple[int, int] | None:
        if not self.board.collidepoint(point):
            return None
        return (point[1] - self.board.top) // self.cell, (point[0] - self.board.left) // self.cell

    def rect_of(self, row: int, col: int) -> pygame.Rect:
        left, top = self.board.left + col * self.cell, self.board.top + row * self.cell
        return pygame.Rect(left, top, self.cell, self.cell)


def _even(length: int) -> int:
    return length + length % 2  # as video encoders want
