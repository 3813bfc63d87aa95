"""What all games share for being seen and played: render modes, windows, videos and best results."""

from arcade_envs.display.render_modes import Display

__all__ = ["Display"]
