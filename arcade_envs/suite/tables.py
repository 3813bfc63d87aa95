"""One table, for the terminal, Markdown or LaTeX. Whatever a cell holds stays text."""

import re
from typing import NamedTuple

from arcade_envs._util.words import printable
from arcade_envs.bench.table import as_text, table

_LATEX = str.maketrans(
    {sign: f"\\{sign}" for sign in "&%$#_{}"}
    | {"\\": r"\textbackslash{}", "~": r"\textasciitilde{}", "^": r"\textasciicircum{}"}
    | {"<": r"\textless{}", ">": r"\textgreater{}", "|": r"\textbar{}", "`": r"\textasciigrave{}"}
    | {"[": "{[}", "*": "{*}"}  # at the start of a row they would belong to the line break before it
)


class Table(NamedTuple):
    """Names in the first column, and figures in the others."""

    headings: list[str]
    rows: list[list[str]]
    notes: list[str]

    def text(self) -> str:
        return "\n".join(
            [as_text(table(self.headings, self.rows), width=10_000), "", *map(printable, self.notes)]
        )

    def markdown(self) -> str:
        headings, *rows = (f"| {' | '.join(map(_markdown, row))} |" for row in [self.headings, *self.rows])
        rule = "|---|" + "--:|" * (len(self.headings) - 1)
        return "\n".join([headings, rule, *rows, *(f"\n{_markdown(note)}" for note in self.notes)]) + "\n"

    def latex(self) -> str:
        """A `tabular` for the package booktabs. The notes are comments, since they belong in a caption."""
        headings, *rows = (" & ".join(map(_latex, row)) + r" \\" for row in [self.headings, *self.rows])
        start = rf"\begin{{tabular}}{{l{'r' * (len(self.headings) - 1)}}}"
        lines = [start, r"\toprule", headings, r"\midrule", *rows, r"\bottomrule", r"\end{tabular}"]
        return "\n".join([*(f"% {_latex(note)}" for note in self.notes), *lines]) + "\n"


def _markdown(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&~$#]", r"\\\g<0>", printable(text))


def _latex(text: str) -> str:
    return re.sub("-(?=-)", "-{}", printable(text).translate(_LATEX))
