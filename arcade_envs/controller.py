"""The public name of `display.controller.Controller`."""

from arcade_envs.display.controller import Controller

__all__ = ["Controller"]
