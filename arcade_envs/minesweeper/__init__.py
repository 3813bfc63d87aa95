"""Minesweeper: the game, its exact solver, and readers for the files that players exchange."""
