import os
import subprocess
import sys
from pathlib import Path

import pytest

from mutatis.errors import InputError
from mutatis.memory import Memory, cache, files, layer
from mutatis.retrieval.tokens import Tokenizer
from mutatis.settings import cache_folder
from mutatis.types import Pair


@pytest.fixture
def prefix(tmp_path):
    (tmp_path / "m.de").write_text("Datei speichern\nHilfe\nSeite drucken\n")
    (tmp_path / "m.en").write_text("Save file\nHelp\nPrint page\n")
    return tmp_path / "m"


def best(prefix, name="auto"):
    memory = Memory.open([prefix], "de", "en")
    return memory.retriever(name).search(["Die Datei speichern"], 1)[0][0].target


def cached():
    """Each cached file's name, with values that change when it is written again."""
    paths = [path for path in cache_folder().glob("indexes/*/*") if path.name != "lock"]
    return {path.name: (path.stat().st_ino, path.stat().st_mtime_ns) for path in paths}


def part(name):
    [path] = cache_folder().glob(f"indexes/*/{name}")
    return path


def test_an_index_is_built_on_first_use_and_then_reused(prefix, monkeypatch):
    Memory.open([prefix], "de", "en")
    assert cached().keys() == {"pairs"}
    assert best(prefix) == best(prefix, "r-bm25") == "Save file"
    before = cached()
    assert before.keys() == {"pairs", "auto", "bm25"}
    monkeypatch.delattr(files, "read_pairs")
    monkeypatch.delattr(layer, "build_index")
    assert best(prefix) == best(prefix, "bm25") == "Save file"
    assert cached() == before


def test_a_view_indexes_only_its_own_pairs(prefix, monkeypatch):
    best(prefix)
    sizes, build = [], layer.build_index

    def counting(texts, *rest):
        sizes.append(len(texts := list(texts)))
        return build(texts, *rest)

    monkeypatch.setattr(layer, "build_index", counting)
    view = Memory.open([prefix], "de", "en").with_pairs([Pair("Hilfe", "Aid")], corrected=True)
    view.retriever("auto")
    view.with_pairs([Pair("a", "b"), Pair("c", "d")]).retriever("auto")
    assert sizes == [1, 2]


def test_an_edit_that_keeps_size_and_time_is_noticed_and_stale_indexes_go(prefix):
    best(prefix, "tfidf")
    path = prefix.with_suffix(".en")
    old = path.stat()
    path.write_text(path.read_text().replace("Save", "Keep"))
    os.utime(path, ns=(old.st_atime_ns, old.st_mtime_ns))
    assert best(prefix) == "Keep file"
    assert cached().keys() == {"pairs", "auto"}


def test_a_run_that_opened_the_old_file_keeps_its_pairs_and_spoils_nothing(prefix):
    old = Memory.open([prefix], "de", "en")
    prefix.with_suffix(".de").write_text("Hilfe\nDatei speichern\nSeite drucken\n")
    assert best(prefix) == "Help"
    assert old.retriever("auto").search(["Datei"], 1)[0][0].target == "Save file"
    assert best(prefix) == "Help"


def test_a_file_that_changes_while_it_is_read_is_not_cached(prefix, monkeypatch):
    read = files.read_pairs

    def edit_then_read(*arguments):
        prefix.with_suffix(".en").write_text("a\nb\nc\n")
        return read(*arguments)

    monkeypatch.setattr(files, "read_pairs", edit_then_read)
    with pytest.raises(InputError, match=r"m\.en: changed while it was read"):
        best(prefix)
    assert not cached()


def test_each_direction_has_its_own_index(prefix):
    assert Memory.open([prefix], "de", "en")[1] == Pair("Hilfe", "Help")
    assert Memory.open([prefix], "en", "de")[1] == Pair("Help", "Hilfe")


def test_another_tokenizer_or_format_rebuilds(prefix, monkeypatch):
    best(prefix)
    first = cached()
    weighting = layer.RECIPES["auto"].weighting
    other = layer.Recipe("auto", lambda _: Tokenizer("other", str.split), weighting)
    monkeypatch.setitem(layer.RECIPES, "auto", other)
    assert best(prefix) == "Save file"
    assert [name for name in first if cached()[name] != first[name]] == ["auto"]
    monkeypatch.setattr(cache, "FORMAT", cache.FORMAT + 1)
    assert best(prefix) == "Save file"
    assert cached()["pairs"] != first["pairs"]


@pytest.mark.parametrize("name", ["pairs", "auto"])
@pytest.mark.parametrize(
    "damage",
    [
        lambda data: b"",
        lambda data: data[: len(data) // 2],
        lambda data: data[:-9] + bytes([data[-9] ^ 1]) + data[-8:],
        lambda data: bytes(len(data)),
    ],
    ids=["empty", "cut", "one-bit", "zeros"],
)
def test_a_damaged_file_is_rebuilt(prefix, name, damage):
    best(prefix)
    whole = part(name).read_bytes()
    part(name).write_bytes(damage(whole))
    assert best(prefix) == "Save file"
    assert part(name).read_bytes() == whole


def test_a_cache_that_cannot_be_written_costs_only_time(prefix, monkeypatch, caplog):
    monkeypatch.setenv("MUTATIS_CACHE", str(prefix.with_suffix(".de") / "cache"))
    assert best(prefix) == "Save file"
    assert "is not cached" in caplog.text


def test_a_memory_unused_for_long_leaves_the_cache(prefix):
    for languages in (("de", "en"), ("en", "de")):
        Memory.open([prefix], *languages)
    for folder in cache_folder().glob("indexes/*"):
        os.utime(folder, (0, 0))
    best(prefix)
    assert len(list(cache_folder().glob("indexes/*"))) == 1
    assert cached().keys() == {"pairs", "auto"}


def test_a_run_killed_while_writing_leaves_no_lock_and_no_litter(prefix):
    Memory.open([prefix], "de", "en")
    script = (
        "import os, sys; from mutatis.memory import Memory; os.fsync = lambda _: os._exit(9);"
        "Memory.open([sys.argv[1]], 'de', 'en').retriever('auto')"
    )
    assert subprocess.run([sys.executable, "-c", script, prefix]).returncode == 9
    assert len(cached()) == 2 and "auto" not in cached()
    assert best(prefix) == "Save file"
    assert cached().keys() == {"pairs", "auto"}


def test_runs_that_start_together_share_one_cache(tmp_path, command):
    for language in ("de", "en"):
        lines = (f"{language} {n} {n % 97}\n" for n in range(20_000))
        Path(tmp_path, f"m.{language}").write_text("".join(lines))
    (tmp_path / "q").write_text("de 4711\n")
    line = [*command, "match", "q", "--memory", "m", "--from", "de", "--to", "en"]
    runs = [subprocess.Popen(line, cwd=tmp_path, stdout=subprocess.PIPE) for _ in range(3)]
    [output] = {run.communicate()[0] for run in runs}
    assert b"en 4711 55" in output
    assert [run.returncode for run in runs] == [0, 0, 0]
    assert cached().keys() == {"pairs", "auto"}
