"""The keys with which a person plays Breakout."""

import pygame

from arcade_envs.breakout.constants import LEFT, RIGHT

DIRECTIONS = {pygame.K_LEFT: LEFT, pygame.K_a: LEFT, pygame.K_RIGHT: RIGHT, pygame.K_d: RIGHT}
SERVE = pygame.K_SPACE
