"""Pictures of Minesweeper: the board under a bar with two counters and a face."""

from dataclasses import dataclass

import numpy as np
import pygame
from numpy.typing import ArrayLike

from arcade_envs._util import checks
from arcade_envs.display.drawing import WHITE, as_surface, mix, new_surface, place, to_array
from arcade_envs.minesweeper.codes import EXPLODED, FLAG
from arcade_envs.minesweeper.game import Minesweeper
from arcade_envs.minesweeper.ui import art
from arcade_envs.minesweeper.ui.geometry import BAR_HEIGHT, MARGIN, Layout
from arcade_envs.minesweeper.ui.tiles import TILE_COUNT, mines_left, outcome, tiles_of, with_heat


@dataclass
class Scene:
    """Everything that a picture shows."""

    tiles: np.ndarray
    mines_left: int
    mood: str = "playing"
    timer: int = 0
    face_pressed: bool = False
    best: tuple[int, int] | None = None

    @classmethod
    def of(cls, game: Minesweeper) -> "Scene":
        """The scene of a batch of one. Its timer counts steps, since a game has no clock."""
        return cls(tiles_of(game), mines_left(game), outcome(game), int(game.slots["steps"][0]))


class Viewer:
    def __init__(self, game: Minesweeper) -> None:
        self._game, self._layout = game, Layout(*game.shape)

    def draw(self) -> pygame.Surface:
        return draw_scene(Scene.of(self._game), self._layout)


def frame_shape(game: Minesweeper) -> tuple[int, int, int]:
    width, height = Layout(*game.shape).size
    return height, width, 3


def draw_observations(game: Minesweeper, out: np.ndarray) -> None:
    for slot in range(game.num_slots):
        as_surface(out[slot]).blit(Viewer(game.select(slice(slot, slot + 1))).draw(), (0, 0))


def draw_position(
    grid: ArrayLike, mines: int, probabilities: ArrayLike | None, best: tuple[int, int] | None
) -> np.ndarray:
    """A position under its heat map, with a ring around the `best` cell, as uint8 (height, width, 3)."""
    shape = np.shape(grid)
    if len(shape) != 2:
        raise ValueError(f"grid must have the shape (rows, cols), not {shape}")
    tiles = checks.array("grid", grid, np.uint8, shape, 0, EXPLODED)
    mood = "lost" if (tiles == EXPLODED).any() else "playing"
    scene = Scene(tiles, max(0, mines - int((tiles == FLAG).sum())), mood, best=best)
    if probabilities is not None:
        scene.tiles = with_heat(tiles, checks.array("probabilities", probabilities, np.float64, shape, 0, 1))
    return to_array(draw_scene(scene, Layout(shape[0], shape[1])))


def draw_scene(scene: Scene, layout: Layout) -> pygame.Surface:
    frame, width = new_surface(layout.size, art.BACKGROUND), layout.size[0]
    frame.fill(art.PANEL, (0, 0, width, BAR_HEIGHT))
    frame.fill(mix(art.PANEL, art.COVER, 0.7), (0, BAR_HEIGHT - 2, width, 2))
    digits = max(3, len(str(scene.mines_left)))
    place(frame, art.counter(scene.mines_left, digits), midleft=(MARGIN, layout.face.centery))
    place(frame, art.counter(scene.timer, 3), midright=(width - MARGIN, layout.face.centery))
    frame.blit(art.face(scene.mood, scene.face_pressed), layout.face)
    seen = layout.visible.move(-layout.board.left, -layout.board.top)
    (top, y), (left, x) = divmod(seen.top, layout.cell), divmod(seen.left, layout.cell)
    tiles = scene.tiles[top : seen.bottom // layout.cell + 1, left : seen.right // layout.cell + 1]
    frame.blit(as_surface(board_pixels(tiles, layout.cell)), layout.visible, ((x, y), seen.size))
    if scene.best is not None:
        frame.set_clip(layout.visible.inflate(8, 8))
        ring = layout.rect_of(*scene.best).inflate(8, 8)
        pygame.draw.rect(frame, art.BACKGROUND, ring, width=6, border_radius=8)
        pygame.draw.rect(frame, WHITE, ring.inflate(-2, -2), width=3, border_radius=7)
        frame.set_clip(None)
    return frame


def board_pixels(tiles: np.ndarray, cell: int) -> np.ndarray:
    atlas = np.empty((TILE_COUNT, cell, cell, 3), np.uint8)
    for tile in np.flatnonzero(np.bincount(tiles.ravel())).tolist():
        atlas[tile] = art.tile_picture(tile, cell)
    rows, cols = tiles.shape
    return np.ascontiguousarray(atlas[tiles].swapaxes(1, 2)).reshape(rows * cell, cols * cell, 3)
