"""Minesweeper with the mouse."""

from concurrent.futures import Future
from dataclasses import asdict
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from arcade_envs import minesweeper
from arcade_envs.display import widgets
from arcade_envs.display.play import Play
from arcade_envs.game import State
from arcade_envs.minesweeper.codes import CHORD, FLAG, HIDDEN, MARK, QUESTION, REVEAL
from arcade_envs.minesweeper.measures import three_bv
from arcade_envs.minesweeper.ui import menu, solving, tiles
from arcade_envs.minesweeper.ui.geometry import MARGIN
from arcade_envs.minesweeper.ui.mouse import Mouse
from arcade_envs.minesweeper.ui.view import FOOTER_HEIGHT, View, window_size
from arcade_envs.minesweeper.ui.viewer import Scene, draw_scene

FLAGS: dict[str, dict[str, Any]] = {
    "rows": {"type": int, "metavar": "N", "help": "the height of the board"},
    "cols": {"type": int, "metavar": "N", "help": "the width of the board"},
    "mines": {"type": int, "metavar": "N", "help": "the number of mines"},
    "board": {"type": Path, "metavar": "FILE", "help": "play the board in this file"},
}
MENU = menu.MENU

_FOR_A_PERSON = {"moves": "all", "max_steps": None, "obs_type": "grid"}
_FPS = 60
_BUTTON_ROW = (432, 32)
_SLOW_ONCE = "It compiles on its first use, in about half a minute"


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


class MinesweeperController(Play):
    shortcuts = {**Play.shortcuts, pygame.K_h: "Hint"}  # noqa: RUF012

    def __init__(
        self, env_id: str, settings: dict[str, Any], seed: int | None, board: np.ndarray | None
    ) -> None:
        super().__init__(env_id, settings)
        options = self.game.options
        self.open(menu.title(asdict(options)), window_size(*self.game.shape))
        self.view = View(options.rows, options.cols, self.size)
        self.question_marks = True
        self._file_board, self._seeded = board, seed is not None
        self._mouse, self._adviser = Mouse(), solving.Adviser(options.first_click)
        self._compiling = solving.compile_no_guess() if options.no_guess else None
        self._hints_on = False
        self._hint: solving.Hint | None = None
        self._shown: object = None  # what can change without an event, as it was last drawn
        self._first_click: tuple[int, int] | None = None
        self.begin(seed)

    def begin(self, seed: int | None = None) -> None:
        self._retrying, self._known = False, self._seeded or self._file_board is not None
        self._search: Future[State] | None = None
        self._verdict: tuple[str, str] | None = None
        self._clicks, self._assisted = 0, False
        self.paused = self.over = False
        self.env.reset(seed=seed, options={"board": self._file_board})
        self.clock.clear()
        self._name_rules()

    def retry(self) -> None:
        if self.game.slots["laid"][0]:
            state = self.game.get_state()
            state["grid"][:], state["steps"][:] = HIDDEN, 0
            self.begin()
            self.game.set_state(state)
            self._retrying = self._known = True
            self._name_rules()

    def under_way(self) -> bool:
        return not self.over and bool((self._grid < HIDDEN).any())

    def handle(self, event: pygame.event.Event) -> None:
        self.view.follow(event)
        move = self._mouse.follow(event, self.view.visible)
        if move is not None and self.paused:
            self.pause(False)
        elif move is not None and (cell := self.view.cell_at(self._mouse.position)):
            self._click(move, cell)
        super().handle(event)

    def push(self, button: str) -> None:
        if button == "Hint":
            self._hints_on = not self._hints_on
        else:
            super().push("New" if button == "Face" else button)

    def advance(self) -> None:
        self._finish_search()
        wanted = self._hints_on and not self.over
        self._hint = self._adviser.hint(self._grid, tiles.mine_total(self.game)) if wanted else None
        showing = (self.window.size, int(self.clock()), self.status())
        if showing == self._shown and not self.stale:
            self.window.wait(_FPS)
        else:
            self._shown, self.stale = showing, False
            self.view.fit(self.window.size)
            self.window.show(self._draw(), _FPS)

    def status(self) -> tuple[str, str]:
        """The two lines below the board."""
        if self._verdict:
            return self._verdict
        if self._compiling and not self._compiling.done():
            return "Getting the no-guess solver ready", _SLOW_ONCE
        if self._search:
            return "Looking for a board that needs no guess", ""
        if self._hints_on and self._hint is None:
            return "Waiting for the solver", _SLOW_ONCE
        if self._hint is not None and self._hint.probabilities is None:
            return "Too tangled for exact chances", "The ring is the solver's move"
        if self._hint is not None:
            return "Chance of a mine, in percent", "The ring is the solver's move"
        tip = "Wheel or arrows scroll, + and - zoom" if self.view.scrolls else ""
        if self._known:
            return "A known board sets no best time", "The ring was your first click" if self._ring() else tip
        return (
            "No best time yet" if self._record.best is None else f"Best time {self._record.best:.2f} s",
            tip,
        )

    @property
    def _grid(self) -> np.ndarray:
        return self.game.grids[0].reshape(self.game.shape)

    def _name_rules(self) -> None:
        rules = {**asdict(self.game.options), "mines": tiles.mine_total(self.game)}  # `configure` may differ
        self.title, self._record = menu.title(rules), menu.record(rules)
        self.window.retitle(self.title)

    def _click(self, move: int, cell: tuple[int, int]) -> None:
        shown = self._grid[cell]
        if self.over or self._search or (move == MARK and shown < HIDDEN):  # the last is half of a chord
            return
        self._clicks += 1
        if move == REVEAL and shown == HIDDEN and not self.under_way() and not self._retrying:
            self._first_click = cell
            if self.game.options.no_guess:
                self._search = solving.lay_no_guess_board(self.game, self._action(REVEAL, cell))
                self._verdict = None
                return
        self._step(CHORD if move == REVEAL and shown < HIDDEN else move, cell)
        if shown == FLAG and self._grid[cell] == QUESTION and not self.question_marks:
            self._step(MARK, cell)

    def _finish_search(self) -> None:
        if self._search is None or not self._search.done() or self.paused:
            return
        search, self._search = self._search, None
        try:
            self.game.set_state(search.result())
        except ValueError:
            self._verdict = "Found no board that needs no guess", "Choose fewer mines in the menu"
        else:
            assert self._first_click is not None
            self._step(REVEAL, self._first_click)

    def _action(self, move: int, cell: tuple[int, int]) -> int:
        return move * self.game.options.cells + cell[0] * self.game.options.cols + cell[1]

    def _step(self, move: int, cell: tuple[int, int]) -> None:
        action = self._action(move, cell)
        if self.over or action >= self.game.num_actions or not self.game.action_masks()[0, action]:
            return
        seconds = round(self.clock(), 2)
        _, _, terminated, truncated, info = self.env.step(action)
        self.stale, self.over = True, terminated or truncated
        self.clock.run(self.under_way())
        if info["is_success"]:
            self._verdict = self._celebrate(seconds), self._figures(seconds)
        elif self.over:
            next_steps = "R for a new board, T for this one again" + ", V to review" * bool(self.review)
            self._verdict = "You hit a mine" if terminated else "Out of moves", next_steps

    def _celebrate(self, seconds: float) -> str:
        if self._assisted or self._known:
            return f"Won in {seconds:.2f} s, {'with hints' if self._assisted else 'on a known board'}"
        if self._record.offer(seconds):
            return f"Won in {seconds:.2f} s, a new best time!"
        return f"Won in {seconds:.2f} s. Best time {self._record.best:.2f} s"

    def _figures(self, seconds: float) -> str:
        least = three_bv(self.game.get_state()["board"][0])
        pace = f"{least / seconds:.2f}" if seconds else "-"
        return f"3BV {least}      3BV/s {pace}      Efficiency {least / self._clicks:.0%}"

    def _draw(self) -> pygame.Surface:
        frame, view = draw_scene(self._scene(), self.view), self.view
        view.draw_scroll_bars(frame)
        middle, top = view.size[0] // 2, view.size[1] - FOOTER_HEIGHT
        if self.paused:
            frame.fill(widgets.PANEL, view.visible.inflate(8, 8))
            widgets.write(frame, "PAUSED", 64, widgets.GOLD, midbottom=view.visible.center)
            widgets.write(frame, "Click or press P to go on", 24, midtop=(middle, view.visible.centery + 8))
        headline, detail = self.status()
        won = tiles.outcome(self.game) == "won"
        widgets.write(frame, headline, 24, widgets.GOLD if won else widgets.INK, midtop=(middle, top + 1))
        widgets.write(frame, detail, 20, widgets.INK if won else widgets.FAINT_INK, midtop=(middle, top + 23))
        row = pygame.Rect((0, 0), _BUTTON_ROW)
        row.midbottom = (middle, view.size[1] - MARGIN)
        between = ["Review"] * bool(self.review) if self.over else ["Hint", "Pause"]
        lit = [name for name, on in (("Hint", self._hints_on), ("Pause", self.paused)) if on]
        self.buttons.rects = {"Face": view.face}
        self.buttons.draw_row(frame, ["New", "Retry", *between, "Menu", "Quit"], row, lit)
        return frame

    def _scene(self) -> Scene:
        scene = Scene.of(self.game)
        scene.timer, scene.face_pressed = int(self.clock()), self.buttons.held == "Face"
        pressed = self._pressed_cells() & (scene.tiles == HIDDEN)
        scene.best = self._ring()
        if (hint := self._hint) is not None:
            self._assisted, scene.best = True, hint.best
            if hint.probabilities is not None:
                scene.tiles = tiles.with_heat(scene.tiles, hint.probabilities)
        if pressed.any():
            scene.tiles[pressed], scene.mood = tiles.PRESSED, "tense"
        return scene

    def _ring(self) -> tuple[int, int] | None:
        """Where the first try began, until a retried board is opened."""
        return self._first_click if self._retrying and not self.over and not self.under_way() else None

    def _pressed_cells(self) -> np.ndarray:
        """The cells that a release would open, or the first click while its board is being sought."""
        under = np.zeros(self.game.shape, bool)
        cell, move = self.view.cell_at(self._mouse.position), self._mouse.move
        if self._search:
            under[self._first_click] = True
        elif cell and move is not None and not self.over:
            (row, col), reach = cell, int(move == CHORD or self._grid[cell] < HIDDEN)
            under[max(0, row - reach) : row + reach + 1, max(0, col - reach) : col + reach + 1] = True
        return under
