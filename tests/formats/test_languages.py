import pytest

from mutatis.errors import InputError
from mutatis.languages import choose, english_name, normalize, same_language


@pytest.mark.parametrize(
    ("code", "tag"),
    [
        ("EN-US", "en-US"), ("pt_BR.UTF-8", "pt-BR"), ("sr@latin", "sr-Latn"), ("ger", "de"),
        ("de_DE@euro", "de-DE"), ("ca@valencia", "ca-valencia"), ("ET-01", "et"), ("iw", "he"),
        ("zh-CHT", "zh-Hant"), ("German", "de"), ("Englisch", "en"),
        ("Portuguese (Brazil)", "pt-BR"), ("German (de-CH)", "de-CH"),
    ],
)  # fmt: skip
def test_spellings_become_tags(code, tag):
    assert normalize(code) == tag


@pytest.mark.parametrize("code", ["", "xx", "und", "Germish", "de DE", "../de", "x-mine"])
def test_unknown_language_is_refused(code):
    with pytest.raises(InputError, match="unknown language"):
        normalize(code)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [("de", "de-DE"), ("de-DE", "de"), ("zh", "zh_CN"), ("zh-Hant", "zh_TW"), ("pt-PT", "pt")],
)
def test_a_language_matches_its_regions(wanted, found):
    assert same_language(wanted, found)


@pytest.mark.parametrize(
    ("wanted", "found"),
    [
        ("zh_TW", "zh"), ("zh", "zh_TW"), ("zh_TW", "zh_HK"), ("pt-BR", "pt"), ("pt-BR", "pt-PT"),
        ("sr@latin", "sr"), ("sr", "sr@latin"), ("ca", "ca@valencia"), ("en", "en@quot"),
    ],
)  # fmt: skip
def test_variants_do_not_collapse(wanted, found):
    assert not same_language(wanted, found)


def test_the_exact_code_beats_its_regions():
    assert choose("fr", ["FR-CA", "FR", "DE"]) == ["FR"]
    assert choose("fr", ["FR-CA", "FR-FR", "DE"]) == ["FR-CA", "FR-FR"]


def test_names_keep_script_and_region():
    assert [english_name(code) for code in ("de", "pt_BR", "zh_TW", "sr@latin")] == [
        "German", "Portuguese (Brazil)", "Chinese (Traditional, Taiwan)", "Serbian (Latin)",
    ]  # fmt: skip
