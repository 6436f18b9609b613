import sqlite3
from contextlib import closing

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.memory.corrections import CorrectionStore, read_corrections
from mutatis.types import Pair

FOLDER = Pair("Ordner", "Directory")


@pytest.fixture
def store(tmp_path):
    with closing(CorrectionStore(tmp_path / "what? #1.db", "de", "en")) as store:
        yield store


@settings(max_examples=15)
@given(st.lists(st.builds(Pair, st.sampled_from("ab'"), st.text(), st.sampled_from(["", "menu"]))))
def test_the_newest_pair_for_each_source_and_context_is_kept_in_order(tmp_path_factory, pairs):
    path, expected = tmp_path_factory.mktemp("store") / "c.db", {}
    with closing(CorrectionStore(path, "de", "en")) as store:
        for pair in pairs:
            store.add(pair)
            expected.pop((pair.source, pair.context), None)
            expected[pair.source, pair.context] = pair
    assert read_corrections(path, "de", "en") == list(expected.values())


def test_a_deleted_correction_is_gone_and_its_id_is_not_reused(store):
    first = store.add(FOLDER)
    assert store.delete(first.id)
    assert not store.delete(first.id)
    assert b"Directory" not in store.path.read_bytes()
    assert store.add(FOLDER).id > first.id


def test_language_pairs_share_a_file_without_mixing(store):
    english = store.add(FOLDER)
    before = store.revision()
    with closing(CorrectionStore(store.path, "de", "fr")) as french:
        french.add(Pair("Ordner", "Dossier"))
        assert not french.delete(english.id)
    assert store.revision() != before
    assert read_corrections(store.path, "de-DE", "en") == [FOLDER]
    assert read_corrections(store.path, "fr", "de") == [Pair("Dossier", "Ordner")]
    with pytest.raises(InputError, match="no corrections from de to ja; it holds de to en, de to"):
        read_corrections(store.path, "de", "ja")


def test_only_its_owner_can_read_a_new_file(store):
    assert store.path.stat().st_mode & 0o077 == 0


@pytest.mark.parametrize(
    ("script", "message"),
    [
        ("PRAGMA user_version = 2", "corrections in format 2"),
        ("PRAGMA application_id = 0", "not a corrections file"),
    ],
)
def test_other_databases_are_refused_and_left_alone(store, script, message):
    with closing(sqlite3.connect(store.path)) as database:
        database.executescript(script)
    before = store.path.read_bytes()
    with pytest.raises(InputError, match=message):
        CorrectionStore(store.path, "de", "en")
    assert store.path.read_bytes() == before


def test_a_damaged_or_missing_file_is_named(tmp_path):
    (tmp_path / "notes.db").write_text("These are notes, and they are not a database.")
    for name in ("notes.db", "missing.db"):
        with pytest.raises(InputError, match=name):
            read_corrections(tmp_path / name, "de", "en")
    assert not (tmp_path / "missing.db").exists()
