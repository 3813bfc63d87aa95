"""The recipes for Breakout and `walls`."""
