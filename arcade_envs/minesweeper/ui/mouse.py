"""Which move the mouse buttons mean. A mark happens on the press, and the other moves on the release."""

import pygame

from arcade_envs.minesweeper.codes import CHORD, MARK, REVEAL

_MOVES = {pygame.BUTTON_LEFT: REVEAL, pygame.BUTTON_RIGHT: MARK, pygame.BUTTON_MIDDLE: CHORD}


class Mouse:
    def __init__(self) -> None:
        self.position = (-1, -1)
        self.move: int | None = None
        """The move that a release would make."""
        self._held: set[int] = set()

    def follow(self, event: pygame.event.Event, board: pygame.Rect) -> int | None:
        """Take an event, and return the move that it completes. Only a press on the board starts one."""
        self.position = getattr(event, "pos", self.position)
        if event.type == pygame.WINDOWFOCUSLOST:  # the release may go to another window
            self.move, self._held = None, set()
        elif (
            event.type == pygame.MOUSEBUTTONDOWN and event.button in _MOVES and board.collidepoint(event.pos)
        ):
            self._held.add(event.button)
            move = _MOVES[event.button] if len(self._held) == 1 else CHORD
            if move == MARK:
                return MARK
            self.move = move
        elif event.type == pygame.MOUSEBUTTONUP and event.button in self._held:
            self._held.remove(event.button)
            completed, self.move = self.move, None  # so the second button of a chord does nothing
            return completed
        return None
