import json
import re

import chromium
import pytest
import sacrebleu

SYSTEMS = """
[[data]]
name = "Again"
from = "de"
to = "en"
memory = "memory"
test = "test"
first = 10

[[system]]
name = "None"
method = "zero-shot"

[[system]]
name = "BM25"
method = "bm25"
examples = [1, 8]
memory-size = [4, 40]

[[system]]
name = "Oracle"
method = "oracle"
"""
ODD_NAME = "=<script>alert(1)</script> | $\\x$ *文*"


def table(markdown, title):
    """Its rows by their first cell, each by the header's names."""
    section = next(part for part in markdown.split("\n## ") if part.startswith(title))
    lines = [line for line in section.splitlines() if line.startswith("|")]
    header, _, *rows = [[cell.strip() for cell in re.split(r"(?<!\\)\|", line)] for line in lines]
    return {row[1]: dict(zip(header, row, strict=True)) for row in rows}


def test_the_papers_tables(experiment, model, home):
    result = experiment(SYSTEMS, top='baseline = "None"\nlengths = "Oracle"\n')
    markdown = (home / "out/results.md").read_text("utf-8")
    quality = table(markdown, "Toy: quality and cost, 15 segments")
    texts = next(home.glob("out/runs/toy-*/bm25-k-1-memory-4-*.txt")).read_text().splitlines()
    bleu = sacrebleu.corpus_bleu(texts, [(home / "test.en").read_text().splitlines()]).score
    assert quality["BM25, k = 1, memory 4"]["BLEU"] == f"{bleu:.2f}†"
    assert quality["None (baseline)"]["BLEU"] == "0.00"
    assert re.fullmatch(r"\*\*[\d.]+†\*\*", quality["BM25, k = 8, memory 40"]["BLEU"])
    assert quality["Oracle"]["BLEU"] == "100.00†"  # the highest, and never bold
    assert quality["Oracle"]["CO₂ (g)"].startswith("≈")

    assert table(markdown, "Systems by data sets")["Oracle"]["Again BLEU"] == "100.00†"
    sizes = table(markdown, "Memory size")["Toy: BM25, k = 1"]
    assert float(sizes["BLEU, 4"]) < float(sizes["BLEU, 40"])
    chosen = table(markdown, "Toy: examples chosen")["Oracle"]
    assert 1 < int(chosen["Min"]) <= float(chosen["Mean"]) <= int(chosen["Max"])
    assert table(markdown, "Toy: lengths")["Oracle"]["KS"] == "0.0000"
    assert "the first 10 of 15 segments" in result.stdout
    assert f"version:{sacrebleu.__version__}" in markdown
    figures = re.findall(r"\]\((plots/.*)\)", markdown)
    assert len(figures) == 6
    assert all((home / "out" / name).is_file() for name in figures)


def test_the_page_loads_nothing_and_names_stay_text(experiment, model, home):
    system = f'[[system]]\nname = {json.dumps(ODD_NAME)}\nmethod = "bm25"\nexamples = [1, 2]\n'
    result = experiment(system)
    assert f"'{ODD_NAME}, k = 1" in result.rows
    assert len(table(result.stdout, "Toy: quality")) == 2
    address = (home / "out/results.html").as_uri()
    with chromium.launch() as browser, chromium.watched_page(browser, address) as page:
        page.goto(address)
        assert page.locator("tbody th").first.inner_text() == f"{ODD_NAME}, k = 1"
        drawn = page.evaluate("[...document.images].map(image => image.naturalWidth > 0)")
        assert drawn == [True, True]


def test_missing_comet_has_no_number(experiment, model, home, monkeypatch):
    monkeypatch.delenv("MUTATIS_COMET", raising=False)
    monkeypatch.setenv("PATH", str(home))
    result = experiment('[[system]]\nname = "A"\nmethod = "bm25"\n', top='comet = "some/model"\n')
    assert table(result.stdout, "Toy: quality")["A"]["COMET"] == "–"
    assert "COMET is not installed" in result.stdout


def test_comet_scores_each_run_once(experiment, model, home, monkeypatch):
    from mutatis.experiment import results

    asked = []

    def share_known(program, model, triples):
        asked.append(len(triples))
        return [1 - triple.hypothesis.count("thing") / 5 for triple in triples]

    monkeypatch.setattr(results, "comet_scores", share_known)
    monkeypatch.setenv("MUTATIS_COMET", "true")
    systems = '[[system]]\nname = "A"\nmethod = "bm25"\nexamples = [0, 1]\n'
    experiment(systems, top='comet = "some/model"\n')
    rows = experiment(systems.replace("1]", "1, 16]"), top='comet = "some/model"\n').rows
    assert asked == [30, 15]
    assert [float(row["comet"]) for row in rows.values()] == pytest.approx([0, 0.8, 1])
