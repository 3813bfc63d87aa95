"""Breakout's entry points for Gymnasium."""

from arcade_envs.breakout.constants import ACTION_MEANINGS, FRAMES_A_SECOND
from arcade_envs.breakout.game import Breakout
from arcade_envs.env import GameEnv
from arcade_envs.vector import GameVectorEnv


class BreakoutEnv(GameEnv):
    game_class = Breakout
    metadata = {"render_modes": ["human", "rgb_array"], "render_fps": FRAMES_A_SECOND}  # noqa: RUF012

    @classmethod
    def render_fps(cls, game: Breakout) -> float:
        return FRAMES_A_SECOND / game.options.frameskip

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)


class BreakoutVectorEnv(GameVectorEnv):
    env_class = BreakoutEnv

    def get_action_meanings(self) -> list[str]:
        return list(ACTION_MEANINGS)
