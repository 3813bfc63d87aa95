"""The measurements behind the docs. Run them from a clone, as `python -m benchmarks.NAME`."""
