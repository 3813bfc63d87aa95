"""Minesweeper as text, for `render_mode="ansi"`."""

import numpy as np

from arcade_envs.minesweeper.codes import EXPLODED, FLAG, HIDDEN, QUESTION
from arcade_envs.minesweeper.game import Minesweeper
from arcade_envs.minesweeper.ui import tiles

_SYMBOLS = np.full(tiles.TILE_COUNT, " ")
_SYMBOLS[:HIDDEN] = _SYMBOLS[tiles.WON : tiles.HEAT] = list(".12345678")
_SYMBOLS[[HIDDEN, FLAG, QUESTION, EXPLODED]] = list("#F?X")
_SYMBOLS[[tiles.BARE_MINE, tiles.FLAGGED_MINE, tiles.WRONG_FLAG]] = list("*F!")


def describe(game: Minesweeper) -> str:
    """A status line and the board of a batch of one."""
    status = f"mines {tiles.mines_left(game)}  steps {game.slots['steps'][0]}  {tiles.outcome(game)}"
    return "\n".join([status, *map(" ".join, _SYMBOLS[tiles.tiles_of(game)].tolist())]) + "\n"
