"""Minesweeper for language models: whole games, puzzles, and an exact grade for every move."""

from arcade_envs.text.answers import grade, parse
from arcade_envs.text.difficulty import DIFFICULTIES
from arcade_envs.text.env import DEFAULTS, TextEnv, make
from arcade_envs.text.prompts import PROMPT
from arcade_envs.text.puzzle_sets import puzzles
from arcade_envs.text.tools import Tools

__all__ = ["DEFAULTS", "DIFFICULTIES", "PROMPT", "TextEnv", "Tools", "grade", "make", "parse", "puzzles"]
