"""The forms of a report: a table, a plot, JSON and CSV."""
