"""A replay under review: the odds before each move, the proof of each mistake, and a second try."""

import functools
import itertools
from concurrent.futures import Future
from pathlib import Path
from typing import Any

import numpy as np
import pygame

from arcade_envs import minesweeper
from arcade_envs._util.words import printable
from arcade_envs.display import widgets
from arcade_envs.display.drawing import WHITE, Colour, Size
from arcade_envs.minesweeper.analysis.grading import MISTAKES, Assessment
from arcade_envs.minesweeper.analysis.review import Move, Review, mines_of, review
from arcade_envs.minesweeper.analysis.turns import turns_of, unmarked
from arcade_envs.minesweeper.analysis.wording import verdict, words_on
from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN
from arcade_envs.minesweeper.ui import coach, play
from arcade_envs.minesweeper.ui.tiles import with_heat
from arcade_envs.minesweeper.ui.view import WIDE_ENOUGH_TO_READ, View
from arcade_envs.minesweeper.ui.viewer import Layout, Scene, draw_scene
from arcade_envs.replay.record import Replay
from arcade_envs.replay.reel import CONTROLS_HEIGHT, Reel

_USUAL_CELL, _VIDEO_CELL, _LARGEST_VIDEO = 40, 32, (1280, 1280)


class MinesweeperReel(Reel):
    has_odds = True
    shortcuts = {  # noqa: RUF012
        **Reel.shortcuts,
        **dict.fromkeys([pygame.K_o, pygame.K_h], "Odds"),
        **dict.fromkeys([pygame.K_RETURN, pygame.K_KP_ENTER], "Play on"),
        pygame.K_g: "To guess",
        pygame.K_s: "Save",
        pygame.K_TAB: "Later step",
    }

    def __init__(self, replay: Replay) -> None:
        self._turns, self._mines = list(turns_of(replay)), mines_of(replay)
        self._env, self._shape = replay.make_light_env(), (replay.arguments["rows"], replay.arguments["cols"])
        seconds = [turn.seconds for turn in self._turns if turn.seconds is not None]
        super().__init__(replay, seconds, len(self._turns), self._env.metadata["render_fps"])
        self.view = View(*self._shape)
        self._review: Future[Review] | None = None
        self._study = functools.lru_cache(maxsize=1)(self._studied)
        self._notice: tuple[str, str] | None = None
        self._reveals_before = np.cumsum([0] + [len(turn.reveals) for turn in self._turns])
        self._timers = np.arange(len(self.times))  # steps, as in `render`, unless the clock means something
        if self.at_own_pace and self._reveals_before[-1]:
            began = seconds[int(np.argmax(self._reveals_before > 0)) - 1]
            self._timers = (np.array([began, *seconds]) - began).clip(0).astype(int)

    def opening_size(self) -> Size:
        return View(*self._shape, CONTROLS_HEIGHT).size_for(_USUAL_CELL, WIDE_ENOUGH_TO_READ)

    def look_back(self) -> None:
        """Stop before the move that lost, or else at the end."""
        self.odds = True
        self.go_to(
            next((n for n, turn in enumerate(self._turns) if (turn.after == EXPLODED).any()), self.last)
        )

    def is_ready(self, wait: bool = False) -> bool:
        if not self.odds:
            return True
        self._review = self._review or coach.in_background(lambda: review(self.replay))
        if wait:
            self._review.result()
        return self._review.done()

    def marks(self) -> dict[int, Colour]:
        """The pictures that come before a guess."""
        moves = {index: self._worst_move(index) for index in range(self.last)} if self._graded() else {}
        guesses = {index: move.kind for index, move in moves.items() if move and move.kind != "safe"}
        return {index: widgets.RED if kind in MISTAKES else widgets.GOLD for index, kind in guesses.items()}

    def own_buttons(self) -> dict[str, bool]:
        return {"Odds": self.odds, "To guess": False, "Play on": False, "Save": False}

    def handle(self, event: pygame.event.Event) -> None:
        if event.type != pygame.KEYDOWN or event.key not in self.shortcuts:
            self.view.follow(event)
        super().handle(event)

    def push(self, button: str) -> None:
        self._notice = None
        if lesson := self._lesson():
            lesson.push(button)
        if button == "Odds":
            self.odds = not self.odds
        elif button == "To guess":
            self.odds = True
            if guesses := list(self.marks()):
                self.go_to(next((index for index in guesses if index > self.index), guesses[0]))
        elif button in ("Play on", "Save") and self._turns:
            self.go_to(self._index_to_practise())
            try:
                (self._play_on if button == "Play on" else self._save)(self._turns[self.index].before)
            except (OSError, ValueError) as error:
                self._notice = "That did not work", printable(str(error))
        else:
            super().push(button)

    def picture(self, room: Size | None = None) -> pygame.Surface:
        if room is None and not self.odds:
            return draw_scene(self._scene(), Layout(*self._shape))
        self.view.fit(room or self.view.size_for(_VIDEO_CELL, WIDE_ENOUGH_TO_READ, _LARGEST_VIDEO))
        pen = self.view.draw(self._scene(), *self.words())
        if room and (lesson := self._lesson()):
            lesson.draw_buttons(pen, self.buttons, self.view.headline)
        return pen.surface

    def words(self) -> tuple[str, str]:
        if self._notice:
            return self._notice
        if not self.odds:
            return "", "Press O for the odds before each move. + and - zoom."
        if (graded := self._graded()) is None:
            return coach.WAITING
        if self.index == self.last:
            return verdict(graded), ""
        if (move := self._worst_move(self.index)) is None:
            return "", ""
        if lesson := self._lesson():
            return words_on(move), lesson.sentence
        return words_on(move), "The red ring is the move, and the white one the solver's." * bool(move.better)

    def _graded(self) -> Review | None:
        """The review, if it is wanted and done."""
        return self._review.result() if self.odds and self.is_ready() and self._review else None

    def _worst_move(self, index: int) -> Move | None:
        """A chord makes several."""
        if index == self.last or (graded := self._graded()) is None:
            return None
        moves = graded.moves[slice(*self._reveals_before[index : index + 2])]
        return max(moves, key=lambda move: move.risk or 0, default=None)

    def _lesson(self) -> coach.Lesson | None:
        return self._study(self.index)[1] if self.index < self.last and self._graded() else None

    def _studied(self, index: int) -> tuple[np.ndarray | None, coach.Lesson | None]:
        """The chances before a move, and the proof of a better one."""
        grid, move = self._turns[index].before, self._worst_move(index)
        chances = Assessment(grid, self._mines).chances if (grid < HIDDEN).any() else None
        return chances, coach.Lesson(move.proof, grid) if move and move.proof else None

    def _scene(self) -> Scene:
        if self.index == self.last:
            scene = self._ending()
        else:
            turn = self._turns[self.index]
            scene = Scene.of_grid(turn.before, self._mines)
            scene.focus = divmod(turn.cell, self._shape[1])
            if self._graded():
                self._annotate(scene)
        scene.mines_left, scene.timer = max(0, scene.mines_left), int(self._timers[self.index])
        return scene

    def _annotate(self, scene: Scene) -> None:
        chances, lesson = self._study(self.index)
        if chances is not None:
            scene.tiles = with_heat(scene.tiles, chances)
        if (move := self._worst_move(self.index)) is not None and move.better:
            scene.rings = {(move.row, move.col): widgets.RED, move.better: WHITE}
            scene.named, scene.focus = list(scene.rings), move.better
        elif scene.focus:
            scene.rings[scene.focus] = WHITE
        if lesson:
            lesson.mark(scene)

    def _ending(self) -> Scene:
        game: Any = self._env.game
        grid = self._turns[-1].after if self._turns else np.array(self.replay.end["grid"])
        self._env.set_state({**self.replay.end, "grid": unmarked(grid)})
        game.grids[0], game.slots["flags"] = grid.ravel(), (grid == FLAG).sum()  # maybe more than we allow
        return Scene.of(game)

    def _index_to_practise(self) -> int:
        """The picture on show. At the end, the one before the last mistake or else the last reveal."""
        if self.index < self.last:
            return self.index
        mistakes = [index for index, colour in self.marks().items() if colour == widgets.RED]
        return max(mistakes, default=max(0, int(self._reveals_before.argmax()) - 1))

    def _play_on(self, grid: np.ndarray) -> None:
        rules = {name: self.replay.arguments[name] for name in ("rows", "cols", "first_click", "no_guess")}
        controller = play.start(self.replay.env_id, {**rules, "mines": self._mines}, None)
        controller.take_up(np.array(self.replay.end["board"], bool), grid)
        self.sequel = controller

    def _save(self, grid: np.ndarray) -> None:
        names = (Path(f"position-{number}.mine").absolute() for number in itertools.count(1))
        path = next(name for name in names if not name.exists())
        minesweeper.write_position(path, grid, self._mines)
        self._notice = f"Saved {path.name}", f"It is in {printable(str(path.parent))}"
