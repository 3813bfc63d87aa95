"""The sparks of a struck brick. They are found by comparing frames, so the game knows nothing of them."""

from typing import NamedTuple

import numpy as np
import pygame

from arcade_envs.breakout.ui import art
from arcade_envs.display.drawing import Colour, new_surface, place

COUNT, SIZE, GRAVITY, LIFETIME = 12, 5, 0.2, 28


class Burst(NamedTuple):
    brick: int
    colour: Colour
    born: int
    velocities: np.ndarray


class Particles:
    """Time is the game's count of frames, so sparks freeze in a pause and keep up with any frame skip."""

    def __init__(self) -> None:
        self._bursts: list[Burst] = []
        self._last: np.void | None = None

    def follow(self, slot: np.void) -> None:
        """Start a burst for each hit since the last call."""
        last, now = self._last, int(slot["frames"])
        self._last = slot.copy()
        if last is None or not 0 <= now - last["frames"] < LIFETIME:
            self._bursts = []
            return
        self._bursts = [burst for burst in self._bursts if now - burst.born < LIFETIME]
        left = slot["bricks"] if slot["level"] == last["level"] else 0
        hits = np.maximum(last["bricks"].astype(int) - left, 0)
        for brick in np.flatnonzero(hits).tolist():
            for velocities in np.random.default_rng([now, brick]).uniform(
                (-3, -4), (3, 0.5), (hits[brick], COUNT, 2)
            ):
                self._bursts.append(Burst(brick, art.brick_colour(slot["wall"][brick]), now, velocities))

    def draw(self, frame: pygame.Surface, now: int) -> None:
        for brick, colour, born, velocities in self._bursts:
            age = now - born
            spark = new_surface((SIZE, SIZE), colour)
            spark.set_alpha(round(255 * (1 - age / LIFETIME)))
            centre_x, centre_y = art.brick_rect(brick).center
            for vx, vy in velocities.tolist():
                place(frame, spark, center=(centre_x + vx * age, centre_y + (vy + GRAVITY * age / 2) * age))
