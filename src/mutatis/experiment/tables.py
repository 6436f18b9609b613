"""The papers' tables. One that the experiment has no rows for is left out."""

from collections.abc import Iterator
from statistics import fmean

from mutatis.evaluation.energy import Cost
from mutatis.evaluation.significance import length_test
from mutatis.evaluation.table import METRICS, NO_NUMBER, Strong, Table, format_p, format_score
from mutatis.experiment.data import Data
from mutatis.experiment.results import ALPHA, Result, Results

SEARCHES = {"qe-bm25", "qe-overlap", "oracle"}
COST_COLUMNS = ["Time (s)", "Energy (Wh)", "CO₂ (g)"]
ESTIMATES = "≈ marks an estimate. Energy is this machine's, and leaves out any server's."


def tables(results: Results) -> list[Table]:
    data_sets = results.experiment.data
    made = [*_overview(results), *_memory_sizes(results)]
    for data in data_sets:
        made += [_quality(results, data), _chosen(results, data), _lengths(results, data)]
    return [table for table in (*made, _training(results)) if table.rows]


def _score(row: Result | None, metric: str) -> str:
    text = format_score(metric, row.scored.totals.get(metric) if row else None)
    if row and row.p_values.get(f"{metric}_t_test_p", 1) < ALPHA:
        text += "†"
    return Strong(text) if row and metric in row.best_in else text


def _marks(results: Results) -> list[str]:
    notes = [
        "Bold: the best score outside the oracle's, and those that a paired t-test on the "
        f"segments' scores cannot tell from it (p ≥ {ALPHA})."
    ]
    if baseline := results.experiment.config.baseline:
        notes.append(f"†: differs from the baseline ({baseline}) by the same test.")
    return [*notes, *filter(None, [results.comet_note])]


def _cost(cost: Cost | None) -> list[str]:
    if cost is None:
        return [NO_NUMBER] * 3
    if cost.kwh is None or cost.co2_kg is None:
        return [f"{cost.seconds:,.1f}", NO_NUMBER, NO_NUMBER]
    energy = "≈" * cost.estimated + f"{1000 * cost.kwh:,.3f}"
    return [f"{cost.seconds:,.1f}", energy, f"≈{1000 * cost.co2_kg:,.3f}"]


def _quality(results: Results, data: Data) -> Table:
    """The first paper's table 1."""
    header = ["System", "Examples", *(METRICS[metric] for metric in results.metrics)]
    header += ["BLEU, 95%", "Segment BLEU", "p, t-test", "p, bootstrap", "Calls", *COST_COLUMNS]
    rows = []
    for system in results.experiment.config.systems:
        if (row := results.find(data, system.name)) is None:
            rows.append([system.name, "not run", *[NO_NUMBER] * (len(header) - 2)])
            continue
        tests = [format_p(row.p_values.get(f"bleu_{test}_p")) for test in ("t_test", "bootstrap")]
        rows.append(
            [
                system.name + " (baseline)" * row.is_baseline,
                f"{fmean(row.run.examples):.1f}",
                *(_score(row, metric) for metric in results.metrics),
                "{:.1f}–{:.1f}".format(*row.scored.resampled.bleu_interval),
                f"{fmean(row.scored.by_segment['bleu']):.2f}",
                *tests,
                f"{row.run.calls:,}",
                *_cost(row.run.cost),
            ]
        )
    notes = [
        *_marks(results),
        "95%: the bootstrap's confidence interval.",
        "Segment BLEU: the mean of the segments' scores, which is what the t-test compares.",
        "p: of BLEU against the baseline. Examples: the mean number in the winning prompt.",
        "Calls and time include trials on development pairs, and leave out loading and training.",
        ESTIMATES,
    ]
    if any(row.run.cost is None for row in results.of(data)):
        notes.append("A row without a time was replayed from the other rows' answers.")
    failed = [f"{r.system.name} ({len(r.run.errors)})" for r in results.of(data) if r.run.errors]
    if failed:
        notes.append(f"Segments that failed, and are scored as empty: {'; '.join(failed)}.")
    return Table(f"{data.name}: quality and cost, {_extent(data)}", header, rows, notes)


def _extent(data: Data) -> str:
    size = len(data.sources)
    if size == data.test_size:
        return f"{size:,} segments"
    which = "a sample of" if data.is_sample else "the first"
    return f"{which} {size:,} of {data.test_size:,} segments"


def _overview(results: Results) -> Iterator[Table]:
    """The second paper's table 1."""
    data_sets = results.experiment.data
    if len(data_sets) > 1:
        columns = [(data, metric) for data in data_sets for metric in results.metrics]
        header = ["System", *(f"{data.name} {METRICS[metric]}" for data, metric in columns)]
        rows = [
            [system.name, *(_score(results.find(data, system.name), m) for data, m in columns)]
            for system in results.experiment.config.systems
        ]
        yield Table("Systems by data sets", header, rows, _marks(results))


def _memory_sizes(results: Results) -> Iterator[Table]:
    """The second paper's table 2."""
    groups = {
        f"{data.name}: {name}": group
        for data in results.experiment.data
        for name, group in results.swept(data, "memory_size").items()
    }
    sizes = sorted({size for group in groups.values() for size in group})
    columns = [(metric, size) for metric in results.metrics for size in sizes]

    def cell(row: Result | None, metric: str) -> str:
        return format_score(metric, row.scored.totals.get(metric) if row else None)

    header = ["System", *(f"{METRICS[metric]}, {size:,}" for metric, size in columns)]
    rows = [[name, *(cell(group.get(n), m) for m, n in columns)] for name, group in groups.items()]
    notes = ["By pairs in the memory. A smaller memory is a seeded draw from each larger one."]
    yield Table("Memory size", header, rows, [*notes, *filter(None, [results.comet_note])])


def _chosen(results: Results, data: Data) -> Table:
    """The first paper's table 2."""
    rows = [
        [row.system.name, str(min(counts)), f"{fmean(counts):.2f}", str(max(counts))]
        for row in results.of(data)
        if row.system.method in SEARCHES and (counts := list(filter(None, row.run.examples)))
    ]
    notes = ["Of the segments whose winning prompt had examples."]
    return Table(f"{data.name}: examples chosen", ["System", "Min", "Mean", "Max"], rows, notes)


def length_rows(results: Results, data: Data) -> list[Result]:
    return [
        row for row in results.of(data) if row.system.matches(results.experiment.config.lengths)
    ]


def _lengths(results: Results, data: Data) -> Table:
    """The numbers of the first paper's figure 1."""
    rows = []
    for row in length_rows(results, data):
        test, counts = length_test(row.scored.corpus), row.scored.corpus.bleu_counts
        means = [f"{mean:.2f}" for mean in counts[:, :2].mean(axis=0)]
        rows.append([row.system.name, *means, f"{test.distance:.4f}", format_p(test.p)])
    header = ["System", "Mean length", "References' mean", "KS", "p"]
    notes = ["In BLEU's tokens. KS: the Kolmogorov-Smirnov test against the references' lengths."]
    return Table(f"{data.name}: lengths", header, rows, notes)


def _training(results: Results) -> Table:
    """The first paper's table 3."""
    rows = [[name, *_cost(cost)] for name, cost in results.experiment.steps.costs().items()]
    notes = ["A folder that was trained earlier shows the cost that it recorded.", ESTIMATES]
    return Table("Training", ["Step", *COST_COLUMNS], rows, notes)
