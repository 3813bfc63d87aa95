"""Breakout with multi-hit bricks and endless levels."""
