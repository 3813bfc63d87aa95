"""Minesweeper with the mouse."""

import time
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from arcade_envs import minesweeper
from arcade_envs.display.best_results import Record
from arcade_envs.display.controller import Controller
from arcade_envs.display.window import room_on_screen
from arcade_envs.minesweeper.codes import CHORD, HIDDEN, REVEAL
from arcade_envs.minesweeper.ui import footer, tiles
from arcade_envs.minesweeper.ui.art import SMALLEST_LEGIBLE
from arcade_envs.minesweeper.ui.geometry import Layout
from arcade_envs.minesweeper.ui.hints import Adviser, Hint
from arcade_envs.minesweeper.ui.mouse import Mouse
from arcade_envs.minesweeper.ui.viewer import Scene, draw_scene

FLAGS: dict[str, dict[str, Any]] = {
    "rows": {"type": int, "metavar": "N", "help": "the height of the board"},
    "cols": {"type": int, "metavar": "N", "help": "the width of the board"},
    "mines": {"type": int, "metavar": "N", "help": "the number of mines"},
    "board": {"type": Path, "metavar": "FILE", "help": "play the board in this file"},
}

_FOR_A_PERSON = {"moves": "all", "max_steps": None, "obs_type": "grid"}
_KEYS = {pygame.K_r: "Restart", pygame.K_F2: "Restart", pygame.K_h: "Hint"}
_FPS = 60


def start(
    env_id: str, settings: dict[str, Any], seed: int | None, board: Path | None = None, **size: int
) -> "MinesweeperController":
    settings, mines = {**_FOR_A_PERSON, **settings, **size}, None
    if board is not None:
        if given := [name for name in ("rows", "cols", "mines") if name in settings]:
            raise ValueError(f"--board takes the size and the mines from the file, so leave out {given[0]}")
        mines = minesweeper.read_board(board)
        rows, cols = mines.shape
        settings.update(rows=rows, cols=cols, mines=int(mines.sum()), first_click="any", no_guess=False)
    return MinesweeperController(env_id, settings, seed, mines)


class MinesweeperController(Controller):
    def __init__(
        self, env_id: str, settings: dict[str, Any], seed: int | None, board: np.ndarray | None
    ) -> None:
        super().__init__(env_id, settings)
        options = self.game.options
        self.layout = _layout_on_screen(options.rows, options.cols)
        self.footer = footer.Footer(self.layout.size)
        self._record = Record(
            f"minesweeper rows={options.rows} cols={options.cols} mines={options.mines} "
            f"first_click={options.first_click} no_guess={options.no_guess}",
            min,
        )
        self._board, self._repeatable = board, seed is not None or board is not None
        self._mouse, self._adviser = Mouse(), Adviser(options.mines, options.first_click)
        self._hints_on = False
        self._hint: Hint | None = None
        self.display.fps, self.display.viewers = _FPS, [self]
        self._begin(seed)

    def handle(self, event: pygame.Event) -> None:
        self._stale = True
        move = self._mouse.follow(event)
        if event.type == pygame.KEYDOWN:
            self._push(_KEYS.get(event.key))
        elif move is not None and (cell := self.layout.cell_at(self._mouse.position)):
            self._play(move, *cell)
        elif move == REVEAL:
            self._push(self._button_under_mouse())

    def advance(self) -> None:
        if self._stale or self._current_hint() is not self._hint or int(self._seconds()) != self._timer_shown:
            self.env.render()
        else:
            self.display.window.wait(_FPS)

    def draw(self) -> pygame.Surface:
        self._stale, self._timer_shown, self._hint = False, int(self._seconds()), self._current_hint()
        scene = Scene.of(self.game)
        scene.timer = self._timer_shown
        pressed = self._pressed_cells(scene.tiles)
        if (hint := self._hint) is not None:
            self._assisted, scene.best = True, hint.best
            if hint.probabilities is not None:
                scene.tiles = tiles.with_heat(scene.tiles, hint.probabilities)
        if pressed.any():
            scene.tiles[pressed], scene.mood = tiles.PRESSED, "tense"
        held_button = self._button_under_mouse() if self._mouse.move == REVEAL else None
        scene.face_pressed = held_button == "Restart"
        frame = draw_scene(scene, self.layout)
        self.footer.draw(frame, self.status(), {held_button, "Hint" if self._hints_on else None})
        return frame

    def status(self) -> str:
        if self._verdict:
            return self._verdict
        if self._hints_on and self._hint is None and tiles.outcome(self.game) == "playing":
            return "Thinking (slow the first time)"
        if self._hint is not None and self._hint.probabilities is None:
            return "Too tangled for exact chances"
        if self._hint is not None:
            return "Chance of a mine, in percent"
        if self._repeatable:
            return "A given board sets no best time"
        best = self._record.best
        return "No best time yet" if best is None else f"Best time {best:.2f} s"

    def _begin(self, seed: int | None) -> None:
        self._started: float | None = None
        self._final_seconds = 0.0
        self._verdict = ""  # what the status says once the game is over
        self._assisted = False
        self.env.reset(seed=seed, options={"board": self._board})

    def _push(self, button: str | None) -> None:
        if button == "Restart":
            self._begin(None)
        elif button == "Hint":
            self._hints_on = not self._hints_on
        elif button == "Quit":
            self.running = False

    def _play(self, move: int, row: int, col: int) -> None:
        options = self.game.options
        action = move * options.cells + row * options.cols + col
        if self._verdict or action >= self.game.num_actions or not self.game.action_masks()[0, action]:
            return
        seconds = self._seconds()
        _, _, terminated, truncated, info = self.env.step(action)
        self._stale, self._started = True, self._started or time.monotonic()
        if terminated or truncated:
            self._final_seconds = seconds
            lost = "You hit a mine" if terminated else "Out of moves"
            self._verdict = self._celebrate(round(seconds, 2)) if info["is_success"] else lost

    def _celebrate(self, seconds: float) -> str:
        if self._assisted or self._repeatable:
            return f"Won in {seconds:.2f} s, {'with hints' if self._assisted else 'on a given board'}"
        if self._record.offer(seconds):
            return f"Won in {seconds:.2f} s, a new best time!"
        return f"Won in {seconds:.2f} s. Best time {self._record.best:.2f} s"

    def _seconds(self) -> float:
        return self._final_seconds if self._verdict or not self._started else time.monotonic() - self._started

    def _current_hint(self) -> Hint | None:
        if not self._hints_on or tiles.outcome(self.game) != "playing":
            return None
        return self._adviser.hint(self.game.grids[0].reshape(self.game.shape))

    def _pressed_cells(self, shown: np.ndarray) -> np.ndarray:
        """The unmarked hidden cells that the held buttons are over."""
        under = np.zeros(shown.shape, bool)
        cell = self.layout.cell_at(self._mouse.position)
        if cell and self._mouse.move in (REVEAL, CHORD) and not self._verdict:
            (row, col), reach = cell, int(self._mouse.move == CHORD)
            under[max(0, row - reach) : row + reach + 1, max(0, col - reach) : col + reach + 1] = True
        return under & (shown == HIDDEN)

    def _button_under_mouse(self) -> str | None:
        buttons = [*self.footer.buttons.items(), ("Restart", self.layout.face)]
        return next((name for name, rect in buttons if rect.collidepoint(self._mouse.position)), None)


def _layout_on_screen(rows: int, cols: int) -> Layout:
    layout = Layout(rows, cols, room_on_screen(), footer.HEIGHT)
    if layout.cell < SMALLEST_LEGIBLE:
        most_cols, most_rows = (length // SMALLEST_LEGIBLE for length in layout.room_for_cells)
        raise ValueError(
            f"a board of {rows} x {cols} does not fit on this screen, "
            f"which has room for {most_rows} rows and {most_cols} columns"
        )
    return layout
