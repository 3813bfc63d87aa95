"""Breakout's entry points for Gymnasium."""

from typing import ClassVar

from gymnasium.vector import VectorEnv

from arcade_envs.breakout.ale import ALE
from arcade_envs.breakout.constants import ACTION_MEANINGS, FIRE, FRAMES_A_SECOND
from arcade_envs.breakout.game import Breakout, Walls
from arcade_envs.env import GameEnv
from arcade_envs.vector import GameVectorEnv


class BreakoutEnv(GameEnv):
    game_class: ClassVar[type[Breakout]] = Breakout
    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    game: Breakout

    @property
    def ale(self) -> ALE:
        """With `_frameskip`, what Atari wrappers ask of an environment."""
        return ALE(self.game)

    @property
    def _frameskip(self) -> int:
        return self.game.options.frameskip

    @classmethod
    def render_fps(cls, game: Breakout) -> int:
        return max(1, round(FRAMES_A_SECOND / game.options.frameskip))  # gymnasium.utils.play wants an int

    def get_keys_to_action(self) -> dict[tuple[int, ...], int]:
        """The keys for `gymnasium.utils.play`, which looks up everything that is held down."""
        from arcade_envs.breakout.ui.play import DIRECTIONS, SERVE

        actions: dict[tuple[int, ...], int] = {(SERVE,): FIRE}
        for key, direction in DIRECTIONS.items():
            actions[(key,)] = actions[(SERVE, key)] = direction
        return actions

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)


class BreakoutVectorEnv(GameVectorEnv, VectorEnv):
    env_class: ClassVar[type[BreakoutEnv]] = BreakoutEnv

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)


class WallsEnv(BreakoutEnv):
    game_class = Walls


class WallsVectorEnv(BreakoutVectorEnv, VectorEnv):
    env_class = WallsEnv
