from concurrent.futures import ThreadPoolExecutor
from contextlib import closing
from typing import get_args

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.memory import Memory
from mutatis.memory.corrections import CorrectionStore
from mutatis.settings import RetrieverName
from mutatis.types import Match, Pair

NAMES = get_args(RetrieverName)
PAIRS = [
    Pair("Die Datei kann nicht geöffnet werden", "The file cannot be opened"),
    Pair("Den Posteingang öffnen", "Open the in-tray", "menu"),
    Pair("Drucker einrichten", "Set up printer"),
    Pair("Hilfe", "Help"),
    Pair("Alle Fenster schließen", "Close all windows"),
    Pair("Seite drucken", "Print page"),
]


def memory_of(pairs):
    return Memory.from_pairs(pairs, "de", "en")


def targets(memory, query, k=5, name="auto"):
    return [match.target for match in memory.retriever(name).search([query], k)[0]]


@given(st.lists(st.builds(Pair, *[st.text(st.characters())] * 3), max_size=8))
def test_any_text_comes_back_as_it_went_in(pairs):
    memory = memory_of(pairs)
    assert list(memory) == [memory[place] for place in range(len(memory))] == pairs
    for pair in pairs:
        expected = [p.target for p in pairs if p.source == pair.source]
        assert [match.target for match in memory.exact(pair.source)] == expected
        if pair.source.strip():
            assert memory.retriever("auto").search([pair.source], 1)[0][0].score == 100


def test_sources_with_the_same_hash_are_told_apart():
    memory = memory_of([Pair("plumless", "a"), Pair("buckeroo", "b")])  # equal CRC-32
    assert memory.exact("buckeroo") == [Match("buckeroo", "b", 100)]


@pytest.mark.parametrize("name", NAMES)
def test_nothing_is_found_in_an_empty_memory_or_for_a_blank_query(name):
    assert targets(Memory.open([], "de", "en"), "Hilfe", name=name) == []
    assert targets(memory_of(PAIRS), " ", name=name) == []
    assert targets(memory_of(PAIRS), "Hilfe", 0, name) == []


@pytest.mark.parametrize("name", NAMES)
def test_a_huge_query_and_a_huge_pair_are_searched_by_their_start(name):
    huge = "Protokoll der Sitzung. " * 200_000
    memory = memory_of([*PAIRS, Pair(huge, "minutes")])
    assert targets(memory, huge + "Ende", 1, name) == ["minutes"]


def test_auto_ranks_by_edit_similarity_and_leaves_out_unrelated_pairs():
    memory = memory_of(
        [Pair("Ordner in Datei", "turned"), Pair("Dateien in Ordner", "near"), *PAIRS[2:]]
    )
    [matches] = memory.retriever("auto").search(["Datei in Ordner"], 5)
    assert [match.target for match in matches] == ["near", "turned"]
    assert matches[0].score == pytest.approx(100 * 30 / 32)


@pytest.mark.parametrize("size", [1, 2, 3])
def test_auto_works_in_a_memory_of_very_few_pairs(size):
    assert targets(memory_of(PAIRS[:size]), "Die Datei fehlt") == [PAIRS[0].target]


def test_repeats_do_not_crowd_other_pairs_out_of_auto():
    pairs = [Pair("Datei öffnen", "Open file", str(n)) for n in range(300)]
    memory = memory_of([*pairs, Pair("Eine Datei öffnen", "Open a file")]).with_pairs(pairs[:1])
    for query in ("Datei öffnen", "Datei öffnen!"):
        assert targets(memory, query, 2) == ["Open file", "Open a file"]


def test_auto_finds_an_exact_match_that_bm25_cannot_single_out():
    memory = memory_of([Pair("Datei" + "." * n, str(n)) for n in range(150)] + [Pair("?", "!")])
    assert targets(memory, "Datei" + "." * 140, 1) == ["140"]
    assert targets(memory, "?") == ["!"]


@pytest.mark.parametrize("name", ["auto", "tfidf"])
@pytest.mark.parametrize(
    ("near", "other", "query"),
    [
        ("无法打开文件", "设置打印机", "无法打开该文件夹"),
        ("ファイルを開けません", "プリンターの設定", "このファイルは開けません"),
        ("ไม่สามารถเปิดแฟ้มได้", "ตั้งค่าเครื่องพิมพ์", "ไม่สามารถเปิดโฟลเดอร์ได้"),
    ],
)
def test_scripts_without_spaces(name, near, other, query):
    memory = memory_of([Pair(other, "other"), Pair(near, "near")])
    assert targets(memory, query, 1, name) == ["near"]


@pytest.mark.parametrize("name", NAMES)
def test_a_correction_hides_older_pairs_in_its_view_alone(name):
    base = memory_of(PAIRS)
    view = base.with_pairs([Pair("Den Posteingang öffnen", "Open the mailbox")])
    view = view.with_pairs([Pair("Den Posteingang öffnen", "Open the inbox")], corrected=True)
    for query in ("Den Posteingang leeren", "Den Posteingang öffnen"):
        [matches] = view.retriever(name).search([query], 10)
        assert (matches[0].target, matches[0].corrected) == ("Open the inbox", True)
        assert [match.source for match in matches].count("Den Posteingang öffnen") == 1
        assert targets(base, query, 1, name) == ["Open the in-tray"]


@pytest.mark.parametrize("name", ["auto", "bm25", "tfidf"])
def test_a_correction_wins_a_near_tie_but_not_against_a_far_better_pair(name):
    stem = " ".join(f"Wort{n}" for n in range(20))
    view = memory_of([*PAIRS, Pair(stem, "old")]).with_pairs(
        [Pair(f"{stem} neu", "new"), Pair("Drucker entfernen", "Remove printer")], corrected=True
    )
    [(first, second)] = view.retriever(name).search([f"{stem} x"], 2)
    assert (first.target, second.target) == ("new", "old")
    assert first.score < second.score
    assert targets(view, "Drucker einrichten bitte", 1, name) == ["Set up printer"]


def test_an_exact_match_comes_before_a_close_correction():
    close = Pair(PAIRS[0].source + "!", "corrected")
    view = memory_of(PAIRS).with_pairs([close], corrected=True)
    assert targets(view, PAIRS[0].source) == [PAIRS[0].target, "corrected"]


@pytest.mark.parametrize("name", ["bm25", "tfidf"])
def test_added_pairs_score_on_the_same_scale_and_new_words_count(name):
    view = memory_of(PAIRS).with_pairs([Pair("Seite drucken", "added"), Pair("Neuwort", "new")])
    [(first, second)] = view.retriever(name).search(["Seite drucken"], 2)
    assert (first.target, second.target) == ("added", "Print page")
    assert first.score == pytest.approx(second.score)
    assert targets(view, "Neuwort", 1, name) == ["new"]


few_pairs = st.lists(st.builds(Pair, *map(st.sampled_from, ["abcd", "xyz", ["", "menu"]])))


@given(few_pairs, st.lists(st.tuples(few_pairs, st.booleans()), max_size=4))
def test_any_chain_of_views_equals_a_plain_list(base, steps):
    memory, added, corrections = memory_of(base), [], []
    for pairs, corrected in steps:
        memory = memory.with_pairs(pairs, corrected)
        added = added if corrected else pairs + added
        for pair in pairs if corrected else ():
            older = [c for c in corrections if (c.source, c.context) != (pair.source, pair.context)]
            corrections = [pair, *older]
    hidden = {pair.source for pair in corrections}
    expected = corrections + [pair for pair in added + base if pair.source not in hidden]

    assert list(memory) == [memory[place] for place in range(len(memory))] == expected
    with pytest.raises(IndexError):
        memory[len(expected)]
    exact = [pair.target for pair in expected if pair.source == "a"]
    assert [match.target for match in memory.exact("a")] == exact
    assert targets(memory, "a") == list(dict.fromkeys(exact))
    assert sorted(targets(memory, "a", 1000, "bm25")) == sorted(pair.target for pair in expected)


def test_threads_share_a_memory():
    memory = memory_of(PAIRS)
    with ThreadPoolExecutor(4) as pool:
        found = pool.map(lambda pair: targets(memory, pair.source + "?", 1), PAIRS * 20)
    assert list(found) == [[pair.target] for pair in PAIRS * 20]


def test_a_corrections_file_outranks_the_files_beside_it(tmp_path):
    (tmp_path / "m.de").write_text("Hilfe\nSeite\n")
    (tmp_path / "m.en").write_text("Help\nPage\n")
    with closing(CorrectionStore(tmp_path / "fixes.db", "de", "en")) as store:
        store.add(Pair("Hilfe", "Support"))
    memory = Memory.open([tmp_path / "fixes.db", tmp_path / "m"], "de", "en")
    assert memory.exact("Hilfe") == [Match("Hilfe", "Support", 100, corrected=True)]
    assert len(memory) == 2


def test_an_unknown_retriever_is_refused():
    with pytest.raises(InputError, match="unknown retriever 'fuzzy'"):
        memory_of(PAIRS).retriever("fuzzy")
