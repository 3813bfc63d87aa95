"""The recipes for Minesweeper."""
