import pygame

from arcade_envs.display.arcade import Arcade


class Visitor:
    """Uses the menu and the games through Pygame's event queue."""

    def __init__(self, arcade=None):
        self.arcade = arcade or Arcade(None)
        self.menu = self.arcade.menu
        self.arcade.tick()

    def send(self, kind, **attributes):
        pygame.event.post(pygame.Event(kind, **attributes))
        self.arcade.tick()
        self.arcade.tick()

    def click(self, *names):
        for name in names:
            self.click_at(self.menu.buttons.rects[name].center)

    def click_at(self, position, button=pygame.BUTTON_LEFT):
        for kind in (pygame.MOUSEBUTTONDOWN, pygame.MOUSEBUTTONUP):
            self.send(kind, pos=position, button=button)

    def type(self, words):
        for name in words.split():
            self.send(pygame.KEYDOWN, key=pygame.key.key_code(name), unicode=name[len(name) > 1 :][:1])

    @property
    def title(self):
        return self.arcade.window._window.title

    @property
    def options(self):
        return self.arcade.controller.game.options
