import csv
from concurrent.futures import Future

import pytest

from mutatis import build
from mutatis.types import Completion, ModelInfo, Output

NOUNS = {"Datei": "file", "Seite": "page", "Tabelle": "table", "Liste": "list", "Karte": "map"}
VERBS = {"geöffnet": "opened", "gelöscht": "deleted", "gedruckt": "printed", "kopiert": "copied"}
WHEN = {"heute": "today", "gestern": "yesterday", "nie": "never"}
HEAD = """
[defaults]
model = "pseudo"

[[data]]
name = "Toy"
from = "de"
to = "en"
memory = "memory"
dev = "dev"
test = "test"
"""


class WordModel:
    """Knows the words of its examples and no others, so that better examples score higher."""

    info = ModelInfo(name="words", identity="words", template="labelled", slots=64)

    def __init__(self):
        self.loads = self.calls = 0

    def submit(self, requests):
        futures = [Future() for _ in requests]
        for future, request in zip(futures, requests, strict=True):
            self.calls += 1
            lines = [line.split()[1:] for line in request.prompt.splitlines() if line][:-2]
            known = dict(
                pair
                for source, target in zip(lines[::2], lines[1::2], strict=True)
                for pair in zip(source, target, strict=False)
            )
            text = " ".join(known.get(word, "thing") for word in request.source.split())
            future.set_result(Completion((Output(text),), 10, 5))
        return futures

    def can_encode(self, character):
        return True

    def release(self, session):
        pass

    def close(self):
        pass


@pytest.fixture
def model(monkeypatch):
    model = WordModel()

    def load(settings):
        model.loads += 1
        return model

    monkeypatch.setattr(build, "load_backend", load)
    return model


@pytest.fixture
def home(tmp_path):
    """A folder with a memory of 40 pairs, 5 development pairs and 15 test pairs."""
    pairs = [
        (f"Die {noun} wurde {when} {verb}", f"The {NOUNS[noun]} was {WHEN[when]} {VERBS[verb]}")
        for noun in NOUNS
        for verb in VERBS
        for when in WHEN
    ]
    test, rest = pairs[::4], [pair for n, pair in enumerate(pairs) if n % 4]
    dev = rest[::9]
    for name, part in {
        "test": test,
        "dev": dev,
        "memory": [p for p in rest if p not in dev],
    }.items():
        for language, texts in zip(("de", "en"), zip(*part, strict=True), strict=True):
            (tmp_path / f"{name}.{language}").write_text("\n".join(texts) + "\n", "utf-8")
    return tmp_path


@pytest.fixture
def experiment(cli, home):
    """Runs the toy data set with the given sections; the result has the CSV's rows by system."""

    def run(sections, *options, top=""):
        (home / "toy.toml").write_text(top + HEAD + sections, "utf-8")
        result = cli("experiment", home / "toy.toml", "-o", home / "out", *options)
        if result.returncode < 2:
            with (home / "out/results.csv").open(encoding="utf-8") as file:
                result.rows = {row["system"]: row for row in csv.DictReader(file)}
        return result

    return run
