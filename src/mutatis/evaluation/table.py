"""Tables of results, and how their numbers are written."""

import re
from collections.abc import Sequence
from dataclasses import dataclass

from rich.cells import cell_len

METRICS = {"bleu": "BLEU", "chrf": "chrF", "comet": "COMET"}
NO_NUMBER = "–"


class Strong(str):
    """A cell that stands out."""


@dataclass(frozen=True)
class Table:
    """The first column names the row; the others hold numbers."""

    title: str
    header: Sequence[str]
    rows: Sequence[Sequence[str]]
    notes: Sequence[str] = ()

    def as_text(self) -> str:
        lines = ["  ".join(row).rstrip() for row in _aligned([self.header, *self.rows])]
        return "\n".join([*lines, "", *self.notes])

    def as_markdown(self) -> str:
        def written(cell: str) -> str:
            return f"**{markdown_text(cell)}**" if isinstance(cell, Strong) else markdown_text(cell)

        rule = ["---", *["--:"] * (len(self.header) - 1)]
        cells = [[written(cell) for cell in row] for row in (self.header, *self.rows)]
        lines = [f"| {' | '.join(row)} |" for row in _aligned([cells[0], rule, *cells[1:]])]
        notes = " ".join(map(markdown_text, self.notes))
        return f"## {markdown_text(self.title)}\n\n" + "\n".join([*lines, "", notes]).rstrip()


def markdown_text(text: str) -> str:
    return re.sub(r"[\\`*_\[\]<>|&#~$]", r"\\\g<0>", " ".join(text.split()))


def format_score(metric: str, score: float | None) -> str:
    return NO_NUMBER if score is None else f"{score:.{4 if metric == 'comet' else 2}f}"


def format_p(p: float | None) -> str:
    return NO_NUMBER if p is None else f"{p:.3f}" if p >= 0.0005 else f"{p:.0e}"


def _aligned(rows: Sequence[Sequence[str]]) -> list[list[str]]:
    widths = [max(map(cell_len, column)) for column in zip(*rows, strict=True)]

    def padded(column: int, cell: str) -> str:
        space = " " * (widths[column] - cell_len(cell))
        return space + cell if column else cell + space

    return [[padded(column, cell) for column, cell in enumerate(row)] for row in rows]
