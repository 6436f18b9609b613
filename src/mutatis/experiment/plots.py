"""The figures, as SVG."""

import io
import warnings
from collections.abc import Callable
from typing import Any, NamedTuple

import matplotlib
import numpy as np
from matplotlib.axes import Axes
from matplotlib.figure import Figure
from matplotlib.ticker import LogLocator, MaxNLocator, NullFormatter, StrMethodFormatter

from mutatis.evaluation.significance import length_test
from mutatis.evaluation.table import format_p
from mutatis.experiment.data import Data
from mutatis.experiment.results import Result, Results
from mutatis.experiment.tables import length_rows

MARKERS = "osD^vP*Xhp<>"
STYLE: dict[Any, Any] = {
    "axes.spines.top": False,
    "axes.spines.right": False,
    "axes.grid": True,
    "grid.alpha": 0.25,
    "legend.frameon": False,
    "text.parse_math": False,  # a $ in a system's name is a $
    "svg.fonttype": "none",  # the viewer's fonts have every script
    "svg.hashsalt": "mutatis",
}


class Plot(NamedTuple):
    title: str
    svg: bytes


def plots(results: Results) -> list[Plot]:
    figures = {
        "quality against time": _quality_against_time,
        "number of examples": _number_of_examples,
        "translation lengths": _lengths,
    }
    return [
        Plot(f"{data.name}: {title}", svg)
        for data in results.experiment.data
        for title, draw in figures.items()
        if (svg := _rendered(draw, results, data))
    ]


def _rendered(draw: Callable[[Axes, Results, Data], None], results: Results, data: Data) -> bytes:
    """Empty where there is nothing to draw."""
    with matplotlib.rc_context(STYLE), warnings.catch_warnings():
        warnings.filterwarnings("ignore", "Glyph .* missing")
        figure = Figure(figsize=(8.5, 4.2), layout="constrained")
        axes = figure.subplots()
        draw(axes, results, data)
        if not axes.has_data():
            return b""
        figure.legend(loc="outside right upper")
        figure.savefig(svg := io.BytesIO(), format="svg", metadata={"Date": None})
        return svg.getvalue()


def _series(axes: Axes, name: str, rows: list[Result], x: list[float], results: Results) -> None:
    """A family has the same colour and marker in every figure."""
    family = [each.name for each in results.experiment.config.system].index(rows[0].system.family)
    axes.plot(
        x,
        [row.scored.corpus.bleu for row in rows],
        color=f"C{family % 10}",
        marker=MARKERS[family % len(MARKERS)],
        linestyle=":" if rows[0].system.method == "oracle" else "-",
        linewidth=1,
        label=name,
    )
    axes.set_ylabel("BLEU")


def _quality_against_time(axes: Axes, results: Results, data: Data) -> None:
    families: dict[str, list[tuple[float, Result]]] = {}
    for row in results.of(data):
        if row.run.cost:
            families.setdefault(row.system.family, []).append((row.run.cost.seconds, row))
    for name, points in families.items():
        _series(axes, name, [row for _, row in points], [x for x, _ in points], results)
        for seconds, row in points:
            label = ", ".join(f"{value:,}" for value in row.system.swept.values())
            place = seconds, row.scored.corpus.bleu
            axes.annotate(label, place, (4, 4), textcoords="offset points", fontsize=7)
    axes.set(xscale="log", xlabel="Time to prediction (seconds)")
    axes.xaxis.set_major_locator(LogLocator(subs=(1, 2, 5)))
    axes.xaxis.set_major_formatter(StrMethodFormatter("{x:g}"))
    axes.xaxis.set_minor_formatter(NullFormatter())


def _number_of_examples(axes: Axes, results: Results, data: Data) -> None:
    for name, group in results.swept(data, "examples").items():
        counts = sorted(group)
        _series(axes, name, [group[count] for count in counts], list(map(float, counts)), results)
    axes.set_xlabel("Examples asked for (k)")
    axes.xaxis.set_major_locator(MaxNLocator(integer=True))


def _lengths(axes: Axes, results: Results, data: Data) -> None:
    """The first paper's figure 1."""
    if not (rows := length_rows(results, data)):
        return
    lengths = [row.scored.corpus.bleu_counts[:, 0] for row in rows]
    references = rows[0].scored.corpus.bleu_counts[:, 1]
    longest = int(np.max([references, *lengths]))
    width = longest // 30 + 1
    edges = list(range(0, longest + width + 1, width))
    axes.hist(references, edges, color="0.82", label="Reference")
    for row, values in zip(rows, lengths, strict=True):
        test = length_test(row.scored.corpus)
        label = f"{row.system.name}\nKS {test.distance:.3f}, p {format_p(test.p)}"
        axes.hist(values, edges, histtype="step", linewidth=1.5, label=label)
    axes.set(xlabel="Length (tokens)", ylabel="Segments")
