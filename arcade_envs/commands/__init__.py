"""The subcommands. Each module offers `add_arguments(parser)` and `run(arguments)`."""
