import unicodedata
from functools import cache

import pytest
from hypothesis import example, given
from hypothesis import strategies as st
from sacremoses import MosesTokenizer

from mutatis.memory.duplicates import duplicate_key, is_duplicate
from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import moses_tokenizer, words
from mutatis.types import Match, Pair


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Die Datei „a.txt“ öffnen!", "die datei a txt öffnen"),
        (unicodedata.normalize("NFD", "Mở tập tin"), "mở tập tin"),
        ("打开PDF文件。", "打 开 打开 pdf 文 件 文件"),
        ("ｺﾋﾟｰ２", "コ ピ ー コピ ピー 2"),
        ("เปิด", "เ ป ิ ด เป ปิ ิด"),
        ("फ़ाइल खोलें", "फ़ाइल खोलें"),
        ("E&xit", "exit"),
        ("Da_tei öffnen", "datei öffnen"),
        ("max_file_size", "max file size"),
        ("… ?!", ""),
    ],
)
def test_words(text, expected):
    assert words(text) == expected.split()


def test_a_latin_character_is_cut_alike_whatever_else_the_text_holds():
    for code in range(0x2100):
        text = f"a{chr(code)}b"
        assert words(f"{text} я") == [*words(text), "я"]


@cache
def both_tokenizers(language):
    return moses_tokenizer(language), MosesTokenizer(language)


@pytest.mark.parametrize("language", ["de", "en", "fr", "zh"])
@given(st.text("aBéß×5 .,-'\t文") | st.text())
@example("DOTMULTI a")
@example("z.B. das Ende. Nr. 5 usw. und so...")
@example("".join(chr(code) for code in range(0xC0, 0x100) if chr(code).isalpha()))
def test_moses_tokens_equal_the_librarys(language, text):
    ours, theirs = both_tokenizers(language)
    assert ours(text) == theirs.tokenize(text, escape=False)


@given(st.text(), st.text())
def test_similarity_is_symmetric_and_1_only_for_equal_texts(a, b):
    assert 0 <= similarity(a, b) == similarity(b, a) <= 1
    assert (similarity(a, b) == 1) == (
        unicodedata.normalize("NFC", a) == unicodedata.normalize("NFC", b)
    )


def test_similarity_is_the_share_of_common_characters():
    assert similarity("打开文件", "打开文件夹") == pytest.approx(8 / 9)
    assert similarity("öffnen", "o\u0308ffnen") == 1


def test_long_texts_that_differ_at_the_end_are_not_equal():
    assert 0 < similarity("ab" * 10**6 + "x", "ab" * 10**6 + "y") < 1


def test_duplicates_ignore_case_punctuation_and_space_on_either_side():
    pair = Pair("Straße öffnen …", "Open street")
    assert is_duplicate(pair, Match("STRASSE_öffnen", "Other", 0))
    assert is_duplicate(pair, Match("Anderes", "open  street.", 0))
    assert not is_duplicate(pair, Match("Straße öffnen 2", "Open street 2", 0))
    assert duplicate_key("...") != duplicate_key("?")
    assert duplicate_key("कि") != duplicate_key("की")
