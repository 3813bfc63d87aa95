"""The picture of learning curves."""

from collections.abc import Mapping, Sequence
from pathlib import Path

from matplotlib.figure import Figure
from matplotlib.ticker import EngFormatter

from arcade_envs._util.files import replacing
from arcade_envs.baselines.records import Record

COLUMNS = 3


def draw_curves(runs: Mapping[str, Sequence[Record]], path: Path) -> None:
    """For each title, one panel per figure of its runs. A name's part after a colon is a line's label."""
    panels: dict[tuple[str, str], dict[str, list[list[float]]]] = {}
    for title, records in runs.items():
        for record in records:
            for name, curve in record.curves.items():
                quantity, _, label = name.partition(": ")
                panels.setdefault((title, quantity), {})[label or f"seed {record.seed}"] = curve
    panels = panels or {(title, "too few games have ended"): {} for title in runs}
    rows, columns = -(-len(panels) // COLUMNS), min(COLUMNS, len(panels))
    figure = Figure(figsize=(1 + 4 * columns, 3.4 * rows), layout="constrained")
    for place, ((title, quantity), lines) in enumerate(panels.items(), 1):
        axes = figure.add_subplot(rows, columns, place, xlabel="steps", ylabel=f"{quantity}, in training")
        for label, curve in lines.items():
            axes.plot(*zip(*curve, strict=True), ".-", markersize=3, linewidth=1, label=label)
        axes.set_title(
            f"{title}\n{next(iter(lines))}" if len(lines) == 1 else title, fontsize="medium", parse_math=False
        )
        axes.xaxis.set_major_formatter(EngFormatter())
        if "lost" in quantity:
            axes.set_yscale("symlog", linthresh=0.1 if "%" in quantity else 1)
        axes.set_ylim(bottom=min(0, axes.dataLim.y0))
        axes.grid(alpha=0.3)
        if len(lines) > 1:
            axes.legend(
                fontsize="small", loc="upper center", bbox_to_anchor=(0.5, -0.18), ncols=2, frameon=False
            )
    with replacing(path) as draft:
        figure.savefig(draft, dpi=90)
