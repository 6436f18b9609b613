"""The results as Markdown, as CSV, and as one HTML page that loads nothing."""

import base64
import csv
import io
from dataclasses import asdict
from statistics import fmean
from typing import Any

from jinja2 import Environment, PackageLoader, StrictUndefined

from mutatis.atomic import write_atomically
from mutatis.evaluation.significance import RESAMPLES, SEED, length_test
from mutatis.evaluation.table import Strong, markdown_text
from mutatis.experiment.plots import plots
from mutatis.experiment.records import file_name
from mutatis.experiment.results import Result, Results
from mutatis.experiment.tables import tables


def write_pages(results: Results) -> str:
    """Returns the tables' Markdown."""
    title, output = results.experiment.config.title, results.experiment.output
    made, figures, facts = tables(results), plots(results), _provenance(results)
    text = "\n\n".join([f"# {markdown_text(title)}", *(table.as_markdown() for table in made)])
    sections = [text]
    for figure in figures:
        name, caption = f"plots/{file_name(figure.title)}.svg", markdown_text(figure.title)
        write_atomically(output / name, figure.svg)
        sections.append(f"## {caption}\n\n![{caption}]({name})")
    sections.append("## How it was run")
    sections.append("\n".join(f"- {key}: {markdown_text(fact)}" for key, fact in facts.items()))
    write_atomically(output / "results.md", ("\n\n".join(sections) + "\n").encode())

    environment = Environment(
        loader=PackageLoader("mutatis.experiment", "."), autoescape=True, undefined=StrictUndefined
    )
    environment.tests["strong"] = lambda cell: isinstance(cell, Strong)
    images = {figure.title: base64.b64encode(figure.svg).decode() for figure in figures}
    page = environment.get_template("results.html")
    html = page.render(title=title, tables=made, images=images, facts=facts)
    write_atomically(output / "results.html", html.encode())
    write_atomically(output / "results.csv", _csv([_flat(row) for row in results.rows]))
    return text


def _provenance(results: Results) -> dict[str, str]:
    """Runs may be days apart, so each fact lists every value that it has had."""
    experiment, runs = results.experiment, [row.run for row in results.rows]
    corpora = [row.scored.corpus for row in results.rows]
    facts = {
        "Models": [run.settings["model"] for run in runs],
        "Estimators": [run.settings["estimator"] for run in runs if run.settings["estimator"]],
        "Data": [
            f"{data.name}: {data.source} to {data.target}, {len(data.sources):,} test and "
            f"{len(data.dev):,} development pairs, fingerprint {data.fingerprint[:12]}"
            for data in experiment.data
        ],
        "Seeds": [
            f"samples {experiment.config.seed}",
            *(f"examples {run.settings['seed']}" for run in runs),
            f"bootstrap {SEED} ({RESAMPLES:,} resamples)",
        ],
        "BLEU": [corpus.bleu_signature for corpus in corpora],
        "chrF": [corpus.chrf_signature for corpus in corpora],
        "Versions": [f"{name} {number}" for run in runs for name, number in run.versions.items()],
        "Machines": [run.machine for run in runs],
        "Dates": sorted(run.date[:10] for run in runs),
        "Grid": [f"{experiment.grid:.0f} g CO₂ a kWh"],
    }
    return {key: "; ".join(dict.fromkeys(values)) for key, values in facts.items() if values}


def _flat(row: Result) -> dict[str, Any]:
    run, corpus, lengths = row.run, row.scored.corpus, length_test(row.scored.corpus)
    return {
        "data": row.data.name,
        "system": row.system.name,
        **{key: run.settings[key] for key in ("method", "model", "examples", "patience", "seed")},
        "segments": len(run.texts),
        "memory_pairs": run.memory_pairs,
        **row.scored.totals,
        **dict(zip(("bleu_low", "bleu_high"), row.scored.resampled.bleu_interval, strict=True)),
        "segment_bleu": fmean(row.scored.by_segment["bleu"]),
        **row.p_values,
        "length_ks": lengths.distance,
        "length_ks_p": lengths.p,
        "mean_examples": fmean(run.examples),
        "failed": len(run.errors),
        "piecemeal": run.piecemeal,
        "calls": run.calls,
        "replayed": run.cost is None,
        **(asdict(run.cost) | {"tokens": run.usage.tokens} if run.cost else {}),
        "bleu_signature": corpus.bleu_signature,
        "chrf_signature": corpus.chrf_signature,
    }


def _csv(rows: list[dict[str, Any]]) -> bytes:
    fullest_first = sorted(rows, key=len, reverse=True)
    columns = list(dict.fromkeys(key for row in fullest_first for key in row))
    writer = csv.DictWriter(text := io.StringIO(), columns)
    writer.writeheader()
    writer.writerows({key: _never_a_formula(value) for key, value in row.items()} for row in rows)
    return text.getvalue().encode()


def _never_a_formula(value: object) -> object:
    return f"'{value}" if isinstance(value, str) and value.startswith(tuple("=+-@\t\r")) else value
