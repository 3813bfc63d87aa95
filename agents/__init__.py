"""Baseline training scripts. Run them from a clone, as `python -m agents.NAME`."""
