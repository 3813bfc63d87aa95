"""Whole training scripts, to read and to copy. Run them from a clone, as `python -m agents.NAME`."""
