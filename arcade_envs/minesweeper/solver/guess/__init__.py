"""The choice of a guess, in a position that has no safe cell."""
