import json
import subprocess
import sys

import pytest

from mutatis.formats.tmx import write_tmx
from mutatis.types import Pair

LANGUAGES = ["--from", "de", "--to", "en"]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "m.de").write_text("Datei öffnen\nHilfe\nSeite drucken\n", "utf-8")
    (tmp_path / "m.en").write_text("Open file\nHelp\nPrint page\n")
    (tmp_path / "q.txt").write_text("Dateien öffnen\n\nUnbekannt\n", "utf-8")
    return tmp_path


def test_json_has_a_line_for_each_query(cli):
    result = cli("match", "q.txt", "--memory", "m", *LANGUAGES, "--json")
    found = {"source": "Datei öffnen", "target": "Open file", "score": pytest.approx(2400 / 26)}
    assert result.returncode == 0
    assert [json.loads(line) for line in result.stdout.splitlines()] == [
        {"source": "Dateien öffnen", "matches": [found]},
        {"source": "", "matches": []},
        {"source": "Unbekannt", "matches": []},
    ]


def test_text_output(cli):
    assert cli("match", "q.txt", "--memory", "m", *LANGUAGES).stdout == (
        "Dateien öffnen\n   92.31  Datei öffnen\n          Open file\n\nUnbekannt\n  no match\n\n"
    )


def test_escape_codes_in_a_memory_do_not_reach_the_terminal(cli, folder):
    (folder / "m.en").write_text("Open \x1b[2Jfile\nHelp\nPrint page\n")
    assert r"Open \x1b[2Jfile" in cli("match", "q.txt", "--memory", "m", *LANGUAGES).stdout


def test_retriever_and_examples(cli):
    options = ["--retriever", "bm25", "--examples", 2, "--json"]
    first = cli("match", "q.txt", "--memory", "m", *LANGUAGES, *options).stdout.splitlines()[0]
    assert [match["target"] for match in json.loads(first)["matches"]] == ["Open file", "Help"]


def test_languages_come_from_the_memory(cli, folder):
    (folder / "m.tmx").write_bytes(write_tmx([Pair("Datei öffnen", "Open it")], "de", "en"))
    assert "Open it" in cli("match", "q.txt", "--memory", "m.tmx").stdout


def test_defaults_come_from_the_configuration(cli, folder):
    (folder / "mutatis.toml").write_text('memory = ["m"]\nfrom = "de"\nto = "en"\nmodel = "x"\n')
    assert "Open file" in cli("match", "q.txt").stdout


def test_a_file_named_twice_counts_once(cli, folder):
    memories = ["--memory", "m", "--memory", folder / "m"]
    result = cli("match", "q.txt", *memories, *LANGUAGES, "--retriever", "bm25")
    assert result.stdout.split("\n\n")[0].count("Open file") == 1


def test_standard_input_and_no_heavy_import():
    line = [sys.executable, "-X", "importtime", "-m", "mutatis", "match", "-", "--memory", "m"]
    for _ in ("builds the index", "maps it"):
        result = subprocess.run([*line, *LANGUAGES], input=b"Hilfe!", capture_output=True)
        assert b"Help" in result.stdout
    imported = {row.split("|")[-1].strip() for row in result.stderr.decode().splitlines()}
    assert "numpy" in imported
    assert not imported & {"torch", "transformers", "scipy", "sacremoses", "lightgbm"}


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["nothing.txt", "--memory", "m", *LANGUAGES], "nothing.txt"),
        (["q.txt", "--memory", "nothing", *LANGUAGES], "nothing"),
        (["q.txt", "--memory", "nothing.tmx", *LANGUAGES], "nothing.tmx"),
        (["q.txt", "--memory", "nothing.db", *LANGUAGES], "nothing.db"),
        (["q.txt", "--memory", "m", "--from", "de", "--to", "fr"], "fr"),
        (["q.txt", "--memory", "m", "--memory", "empty", *LANGUAGES], "empty"),
        (["q.txt", "--memory", "m"], "--from"),
        (["q.txt", *LANGUAGES], "--memory"),
        (["q.txt", "--memory", "m", *LANGUAGES, "--examples=-1"], "--examples"),
    ],
)
def test_bad_input_gets_a_message(cli, folder, arguments, message):
    (folder / "empty.de").touch()
    (folder / "empty.en").touch()
    result = cli("match", *arguments)
    assert (result.returncode, result.stdout) == (2, "")
    assert message in result.stderr
