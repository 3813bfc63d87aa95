"""Minesweeper and Breakout for reinforcement learning. Importing the package registers their ids."""

import gymnasium

__all__ = ["ENV_IDS", "__version__"]
__version__ = "0.1.0"

ENV_IDS: dict[str, str] = {}
"""Every id, under the short name that the command line takes for it."""


def _register(short_name: str, name: str, game: str, **kwargs: int) -> None:
    ENV_IDS[short_name] = f"ArcadeEnvs/{name}"
    prefix = f"arcade_envs.{game.lower()}.envs:{game}"
    gymnasium.register(
        ENV_IDS[short_name],
        entry_point=f"{prefix}Env",
        vector_entry_point=f"{prefix}VectorEnv",
        kwargs=kwargs,
    )


_register("minesweeper", "Minesweeper-v0", "Minesweeper", rows=9, cols=9, mines=10)
_register("intermediate", "MinesweeperIntermediate-v0", "Minesweeper", rows=16, cols=16, mines=40)
_register("expert", "MinesweeperExpert-v0", "Minesweeper", rows=16, cols=30, mines=99)
_register("breakout", "Breakout-v0", "Breakout")
