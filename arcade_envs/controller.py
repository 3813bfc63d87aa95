"""The public name of `display.play.Controller`."""

from arcade_envs.display.play import Controller

__all__ = ["Controller"]
