"""What an environment shows in its render mode."""

from typing import Any

from arcade_envs.game import Game


class Display:
    def __init__(self, game: Game, mode: str | None, fps: float) -> None:
        self.game, self.mode, self.fps = game, mode, fps

    def render(self) -> tuple[Any, ...]:
        """One frame, text or `None` a slot."""
        return (None,) * self.game.num_slots

    def close(self) -> None:
        pass
