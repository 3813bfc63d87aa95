"""Where things are in a picture of a Minesweeper board."""

import pygame

from arcade_envs.minesweeper.ui.art import FACE_SIZE

MARGIN = 12
BAR_HEIGHT = 64
LARGEST_CELL = 32
_NARROWEST = 312  # room for the counters and the face
_LONGEST_SIDE = 1280


class Layout:
    """The largest cells with which the picture stays within its longest side, but at least one pixel."""

    def __init__(self, rows: int, cols: int) -> None:
        top = BAR_HEIGHT + MARGIN
        across, down = _LONGEST_SIDE - 2 * MARGIN, _LONGEST_SIDE - top - MARGIN
        self.cell = max(1, min(LARGEST_CELL, across // cols, down // rows))
        width = _even(max(_NARROWEST, cols * self.cell + 2 * MARGIN))
        self.board = pygame.Rect((width - cols * self.cell) // 2, top, cols * self.cell, rows * self.cell)
        self.visible = self.board
        """The part of the board that the picture shows."""
        self.size = (width, _even(self.board.bottom + MARGIN))
        self.face = face_in(width)

    def cell_at(self, point: tuple[int, int]) -> tuple[int, int] | None:
        if not self.visible.collidepoint(point):
            return None
        return (point[1] - self.board.top) // self.cell, (point[0] - self.board.left) // self.cell

    def rect_of(self, row: int, col: int) -> pygame.Rect:
        left, top = self.board.left + col * self.cell, self.board.top + row * self.cell
        return pygame.Rect(left, top, self.cell, self.cell)


def face_in(width: int) -> pygame.Rect:
    return pygame.Rect((width - FACE_SIZE) // 2, (BAR_HEIGHT - FACE_SIZE) // 2, FACE_SIZE, FACE_SIZE)


def _even(length: int) -> int:
    return length + length % 2  # as video encoders want
