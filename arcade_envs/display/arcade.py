"""One window that goes back and forth between the menu and a game."""

from collections.abc import Callable
from typing import Any

import pygame

from arcade_envs.display import menu
from arcade_envs.display.choices import Chosen
from arcade_envs.display.controller import Controller
from arcade_envs.display.play import Play
from arcade_envs.display.window import Window
from arcade_envs.registry import ENV_IDS, game_spec

_TITLE = "Arcade"
_FPS = 60


class Arcade:
    def __init__(self, seed: int | None, prepare: Callable[[Controller], None] = lambda _: None) -> None:
        """`prepare` gets each new controller before its first move."""
        self._controls = _controls_with_pages()
        self.chosen = Chosen({name: one.MENU for name, one in self._controls.items()})
        self.menu, self.window = menu.Menu(self.chosen), Window(_TITLE, menu.SIZE)
        self.controller: Play | None = None
        self.running = True
        self._seed, self._prepare = seed, prepare
        self._stale = True

    def play(self, controller: Controller) -> None:
        """End the present game, and take this one into the window."""
        self._end_game()
        self._prepare(controller)
        if not isinstance(controller, Play):  # it has a window of its own, and no way to the menu
            self.window.close()
            controller.run()
            return
        self.controller, controller.display.window = controller, self.window
        self._resume(controller)

    def tick(self) -> None:
        if (controller := self.controller) is None or controller.wants_menu:
            self._tick_menu()
        else:
            controller.tick()
            self.running = controller.running
            if controller.wants_menu:
                self._open_menu(controller)
        self.running &= not self.window.closed

    def run(self) -> None:
        try:
            while self.running:
                self.tick()
        finally:
            self._end_game()
            self.window.close()

    def _tick_menu(self) -> None:
        if self._stale:
            self.window.show(self.menu.draw(), _FPS)
        else:
            self.window.wait(_FPS)
        self._stale = False
        for event in self.window.events():
            self._stale = True
            asked = "Quit" if event.type == pygame.QUIT else self.menu.handle(event)
            if asked is not None:
                self._leave_menu(asked)
                return

    def _open_menu(self, controller: Play) -> None:
        controller.size = self.window.size
        if game := self._page_of(controller):
            self.chosen.turn_to(game, controller.env_id)
        self.menu.can_go_back = self._stale = True
        self.menu.refresh()
        self.window.reshape(_TITLE, menu.SIZE)

    def _leave_menu(self, asked: str) -> None:
        self.chosen.save()
        if asked == "Play":
            self.play(self._controls[self.chosen.game].start(*self.menu.game(), self._seed))
        elif asked == "Back" and self.controller:
            self._resume(self.controller)
        else:
            self.running = False

    def _resume(self, controller: Play) -> None:
        if game := self._page_of(controller):
            vars(controller).update(self.chosen.preferences(game))
        controller.wants_menu, controller.stale = False, True
        self.window.reshape(controller.title, controller.size)

    def _page_of(self, controller: Play) -> str | None:
        own = controller.game.spec.controls.load()
        return next((name for name, controls in self._controls.items() if controls is own), None)

    def _end_game(self) -> None:
        if self.controller is not None:
            self.controller.display.window = None  # which stays open for whatever comes next
            self.controller.close()
            self.controller = None


def _controls_with_pages() -> dict[str, Any]:
    """By the game's name. Games that share their controls share the page of the first."""
    found: dict[str, Any] = {}
    for spec in map(game_spec, ENV_IDS.values()):
        controls = spec.controls and spec.controls.load()
        if hasattr(controls, "MENU") and controls not in found.values():
            found[spec.name] = controls
    return found
