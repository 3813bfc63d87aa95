"""The pictures of a Minesweeper replay, with the odds before each move."""

from concurrent.futures import Future
from typing import Any

import numpy as np
import pygame

from arcade_envs.minesweeper.analysis.review import Review, mines_of, odds_of, review
from arcade_envs.minesweeper.analysis.turns import turns_of, unmarked
from arcade_envs.minesweeper.analysis.wording import verdict, words_on
from arcade_envs.minesweeper.codes import FLAG, HIDDEN
from arcade_envs.minesweeper.ui.geometry import Layout
from arcade_envs.minesweeper.ui.solving import in_background
from arcade_envs.minesweeper.ui.tiles import with_heat
from arcade_envs.minesweeper.ui.viewer import Scene, draw_scene
from arcade_envs.replay.record import Replay
from arcade_envs.replay.reel import Reel


class MinesweeperReel(Reel):
    has_odds = True

    def __init__(self, replay: Replay) -> None:
        self._replay, self._turns, self._mines = replay, list(turns_of(replay)), mines_of(replay)
        self._env = replay.make_light_env()
        self._layout = Layout(*np.shape(replay.start["grid"]))
        self._review: Future[Review] | None = None
        self._reveals_before = np.cumsum([0] + [len(turn.reveals) for turn in self._turns])
        seconds = [turn.seconds for turn in self._turns if turn.seconds is not None]
        super().__init__(seconds, len(self._turns), self._env.metadata["render_fps"])
        self._timers = np.arange(len(self.times))  # steps, as in `render`, unless the clock means something
        if self.at_own_pace and self._reveals_before[-1]:
            began = seconds[int(np.argmax(self._reveals_before > 0)) - 1]
            self._timers = (np.array([began, *seconds]) - began).clip(0).astype(int)

    def odds_are_ready(self, wait: bool = False) -> bool:
        self._review = self._review or in_background(lambda: review(self._replay))
        if wait:
            self._review.result()
        return self._review.done()

    def draw(self, index: int, odds: bool) -> tuple[pygame.Surface, str]:
        if index == len(self._turns):
            scene, words = self._ending(), verdict(self._graded()) if odds else ""
        else:
            turn, words = self._turns[index], ""
            scene = Scene(turn.before.astype(np.uint8), self._mines - int((turn.before == FLAG).sum()))
            if odds:
                scene.best = divmod(turn.cell, turn.before.shape[1])
                chances = odds_of(turn.before, self._mines) if (turn.before < HIDDEN).any() else None
                scene.tiles = scene.tiles if chances is None else with_heat(scene.tiles, chances)
                moves = self._graded().moves[slice(*self._reveals_before[index : index + 2])]
                words = words_on(max(moves, key=lambda move: move.risk or 0)) if moves else ""
        scene.mines_left, scene.timer = max(0, scene.mines_left), int(self._timers[index])
        return draw_scene(scene, self._layout), words

    def guesses(self) -> list[int]:
        numbers = [number for number, move in enumerate(self._graded().moves) if move.kind != "safe"]
        return np.unique(np.searchsorted(self._reveals_before, numbers, side="right") - 1).tolist()

    def _graded(self) -> Review:
        self.odds_are_ready()
        assert self._review is not None
        return self._review.result()

    def _ending(self) -> Scene:
        game: Any = self._env.game
        grid = self._turns[-1].after if self._turns else np.array(self._replay.end["grid"])
        self._env.set_state({**self._replay.end, "grid": unmarked(grid)})
        game.grids[0], game.slots["flags"] = grid.ravel(), (grid == FLAG).sum()  # maybe more than we allow
        return Scene.of(game)
