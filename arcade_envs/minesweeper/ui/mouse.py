"""Which move the mouse buttons mean. Moves happen on release."""

import pygame

from arcade_envs.minesweeper.codes import CHORD, MARK, REVEAL

_MOVES = {pygame.BUTTON_LEFT: REVEAL, pygame.BUTTON_RIGHT: MARK, pygame.BUTTON_MIDDLE: CHORD}


class Mouse:
    def __init__(self) -> None:
        self.position = (-1, -1)
        self.move: int | None = None
        """The move that a release would make."""
        self._held: set[int] = set()

    def follow(self, event: pygame.Event) -> int | None:
        """Take an event, and return the move that it completes, if any."""
        if event.type in (pygame.MOUSEMOTION, pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self.position = event.pos
        if event.type == pygame.WINDOWFOCUSLOST:  # the release may go to another window
            self.move, self._held = None, set()
        elif event.type == pygame.MOUSEBUTTONDOWN and event.button in _MOVES:
            self._held.add(event.button)
            self.move = _MOVES[event.button] if len(self._held) == 1 else CHORD
        elif event.type == pygame.MOUSEBUTTONUP and event.button in self._held:
            self._held.remove(event.button)
            move, self.move = self.move, None  # so the second button of a chord does nothing
            return move
        return None
