"""The findings of a run, with the ways to show and store them."""

from arcade_envs.bench.output import storage, table
from arcade_envs.bench.output.storage import Destination
from arcade_envs.bench.results import Difference, Findings, Result

__all__ = ["Difference", "Report", "Result", "load_report"]  # pickles look for the classes here


class Report(Findings):
    """`print` shows it as a table."""

    write_json = storage.write_json
    write_csv = storage.write_csv
    __str__ = table.as_text

    def write_plot(self, path: Destination) -> None:
        from arcade_envs.bench.output.plot import write_plot  # Matplotlib is optional

        write_plot(self, path)


def load_report(path: Destination) -> Report:
    """The report that `write_json` or `--json` wrote."""
    return Report(**vars(storage.read_json(path)))
