"""A whole game as a tool that a model calls."""

from typing import Any

from arcade_envs.text.env import DEFAULT_ID, make
from arcade_envs.text.prompts import RULES

_PROMPT = RULES + "Call the tool `reveal` on a hidden cell that is safe, until the game is over."


class Tools:
    """A game for TRL's `environment_factory`, which turns `reveal` into a tool. Arguments as in `make`."""

    def __init__(self, env_id: str = DEFAULT_ID, *, prompt: str = _PROMPT, **kwargs: Any) -> None:
        self._env, self._prompt = make(env_id, prompt=prompt, **kwargs), prompt
        self.reset()

    def reset(self, seed: int | None = None, task: int | None = None, **ignored: Any) -> str:
        """Start the game of a data set's row. Its `seed` or `task` gives all its rollouts the same game."""
        self._env.prompt = self._prompt
        observation, _ = self._env.reset(seed=seed, options=None if task is None else {"task": task})
        self._env.prompt = "{grid}"  # the rules stay in the conversation
        self._earned, self._terminated, self._truncated = 0.0, False, False
        return observation

    def reveal(self, row: int, col: int) -> str:
        """Reveal a hidden cell of the Minesweeper grid.

        Args:
            row: The cell's row, counted from 0.
            col: The cell's column, counted from 0.

        Returns:
            What happened, and the new grid.
        """
        if self._terminated or self._truncated:
            return "The game is over."
        observation, reward, self._terminated, self._truncated, _ = self._env.step(f"reveal {row} {col}")
        self._earned += reward
        return observation

    def get_reward(self) -> float:
        """The sum of the game's rewards. An unfinished game counts as lost, or stopping early would pay."""
        return self._earned + (0.0 if self._terminated else self._env.game.options.reward_loss)
