"""A whole game, with strings for observations and actions."""

import math
import string
from typing import Any

import gymnasium as gym
import numpy as np

from arcade_envs import minesweeper, registry
from arcade_envs._util import checks
from arcade_envs.minesweeper.codes import EXPLODED, HIDDEN
from arcade_envs.text.answers import GUESS, ILLEGAL, SAFE, IllegalMoveError, legal_move
from arcade_envs.text.prompts import PROMPT, checked_prompt, fill

DEFAULT_ID = registry.ENV_IDS["minesweeper"]
DEFAULTS: dict[str, Any] = {"first_click": "zero", "no_guess": True, "obs_type": "grid"}
"""The arguments of the game in which `make` and `puzzles` differ from `gym.make`."""

_LONGEST_NOTE = 200


class Answers(gym.spaces.Text):
    """Every string. The length and the characters that `Text` asks for bound only the samples."""

    def contains(self, x: Any) -> bool:
        return isinstance(x, str)


class TextEnv(gym.Wrapper[str, str, np.ndarray, int], gym.utils.RecordConstructorArgs):
    """Minesweeper as text. Each observation is a whole prompt, so a model needs no history."""

    env: gym.Env

    def __init__(self, env: gym.Env, prompt: str = PROMPT, max_illegal: int = 5) -> None:
        gym.utils.RecordConstructorArgs.__init__(self, prompt=prompt, max_illegal=max_illegal)
        super().__init__(env)
        self.game = env.get_wrapper_attr("game")
        check_game(self.game)
        self.prompt = checked_prompt(prompt)
        self.max_illegal = checks.whole_number("max_illegal", max_illegal, 1, math.inf)
        self.illegal_moves = 0
        longest = len(fill(prompt, self._look()[0], self.game.options.cells)) + _LONGEST_NOTE
        characters = "".join(sorted(set(string.printable + prompt)))
        self.observation_space = gym.spaces.Text(longest, charset=characters)
        self.action_space = Answers(100, min_length=0, charset=string.printable)

    def reset(
        self, *, seed: int | None = None, options: dict[str, Any] | None = None
    ) -> tuple[str, dict[str, Any]]:
        grid, info = self.env.reset(seed=seed, options=options)
        self.illegal_moves = 0
        return self._report("Your first move is safe." if self._is_opening() else "", grid, info)

    def step(self, action: str) -> tuple[str, float, bool, bool, dict[str, Any]]:
        if not isinstance(action, str):
            raise TypeError(f"an action must be a string, such as 'reveal 4 4', not {action!r}")
        grid, info = self._look()
        if self._ending(grid, info):
            observation, info = self._report("", grid, info)
            return observation, 0.0, True, False, info

        opening = self._is_opening()
        risks = np.zeros(grid.shape) if opening else minesweeper.mine_probabilities(grid, info["mines"])
        move: dict[str, Any] = {"opening": opening, "safe_existed": bool((risks[grid == HIDDEN] == 0).any())}
        try:
            row, col = legal_move(action, grid)
        except IllegalMoveError as error:
            self.illegal_moves += 1
            observation, info = self._report(str(error), grid, info, grade=ILLEGAL, **move)
            options, forfeited = self.game.options, info["forfeited"]
            reward = options.reward_loss if forfeited else options.reward_idle
            return observation, reward, forfeited, False, info

        risk = float(risks[row, col])
        move.update(action=row * grid.shape[1] + col, risk=risk, grade=SAFE if risk == 0 else GUESS)
        grid, reward, terminated, truncated, info = self.env.step(move["action"])
        observation, info = self._report(f"You revealed row {row}, column {col}.", grid, info, **move)
        return observation, float(reward), terminated, truncated, info

    def _look(self) -> tuple[np.ndarray, dict[str, Any]]:
        # The game is asked each time, since `set_state` may have changed it.
        grids, infos = self.game.look()
        return grids[0], {
            key: values[0] if values.ndim > 1 else values.item() for key, values in infos.items()
        }

    def _is_opening(self) -> bool:
        """Whether the mines will be laid around the coming move."""
        options = self.game.options
        return not self.game.slots["laid"][0] and (options.no_guess or options.first_click != "any")

    def _ending(self, grid: np.ndarray, info: dict[str, Any]) -> str:
        if info["is_success"]:
            return "You won."
        if (grid == EXPLODED).any():
            return "You hit a mine, and lost."
        return "You made too many illegal moves, and lost." if self.illegal_moves >= self.max_illegal else ""

    def _report(
        self, note: str, grid: np.ndarray, info: dict[str, Any], **move: Any
    ) -> tuple[str, dict[str, Any]]:
        """The observation and the info. A finished game shows its grid, and asks for no move."""
        ending = self._ending(grid, info)
        body = fill("{grid}" if ending else self.prompt, grid, info["mines"])
        no_move = {"action": -1, "grade": GUESS, "risk": 0.0, "safe_existed": False, "opening": False}
        tally = {"illegal_moves": self.illegal_moves, "forfeited": self.illegal_moves >= self.max_illegal}
        note = f"{note} {ending}".strip()
        return f"{note}\n\n{body}" if note else body, {**info, **no_move, **move, **tally}


def make(env_id: str = DEFAULT_ID, *, prompt: str = PROMPT, max_illegal: int = 5, **kwargs: Any) -> TextEnv:
    """A game in text, by default with no-guess boards and a zero start. `kwargs` go to `gym.make`."""
    return TextEnv(gym.make(text_id(env_id), **{**DEFAULTS, **kwargs}), prompt, max_illegal)


def text_id(name: str) -> str:
    """The id of a short name or an id, provided that its game can be played as text."""
    env_id = registry.find_id(name)
    registry.game_spec(env_id).require("text")
    return env_id


def check_game(game: Any) -> None:
    game.spec.require("text")
    for name, needed in ("obs_type", "grid"), ("moves", "reveal"):
        if (given := getattr(game.options, name)) != needed:
            raise ValueError(f"a game in text needs {name}={needed!r}, not {given!r}")
