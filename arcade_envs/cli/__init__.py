"""The `arcade-envs` command. Each subcommand's module offers `add_arguments(parser)` and `run(arguments)`."""

from arcade_envs.cli.commands import main

__all__ = ["main"]
