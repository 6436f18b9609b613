import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.formats.pairs import memory_files, read_pairs, stated_languages
from mutatis.formats.tmx import write_tmx
from mutatis.types import Pair

PAIRS = [Pair("Size, in mm", "Größe, in mm"), Pair("Go", "Los")]


def tmx(*units, doctype='<!DOCTYPE tmx SYSTEM "absent.dtd">'):
    body = "\n".join(
        "<tu><note>n</note>"
        + "".join(f'<tuv lang="{code}"><seg>{text}</seg></tuv>' for code, text in unit.items())
        + "</tu>"
        for unit in units
    )
    return f'{doctype}<tmx><header srclang="EN-US"/><body>\n{body}</body></tmx>'


def po(language, target):
    return (
        f'msgid ""\nmsgstr "Language: {language}\\n"\n\nmsgid "Go"\nmsgstr "{target}"\n\n'
        '#, fuzzy\nmsgid "Stop"\nmsgstr "?"\n'
    )


def pairs(path, source="en", target="de"):
    return list(read_pairs(path, source, target))


TMX = tmx(*({"EN-US": pair.source, "DE-DE": pair.target} for pair in PAIRS), {"EN-US": "alone"})
CLEAN = {
    "a.tmx": TMX,
    "utf16.TMX": TMX.encode("utf-16"),
    "ansi.tmx": f'<?xml version="1.0" encoding="windows-1252"?>{TMX}'.encode("cp1252"),
    "a.csv": 'en,de\n"Size, in mm","Größe, in mm"\nGo,Los\nStop,\n',
    "excel.csv": "\ufeffTerms, 2024;\r\n;\r\nDeutsch;Englisch\r\n"
    "Größe, in mm;Size, in mm\r\nLos;Go\r\n",
    "utf16.tsv": "DE\tEN\nGröße, in mm\tSize, in mm\n\nLos\tGo\n".encode("utf-16"),
}


@pytest.mark.parametrize("name", CLEAN)
def test_every_way_of_saving_gives_the_same_pairs_in_both_directions(save, name):
    path = save(name, CLEAN[name])
    assert pairs(path) == PAIRS
    assert pairs(path, "de", "en") == [Pair(pair.target, pair.source) for pair in PAIRS]
    with pytest.raises(InputError, match="fr"):
        pairs(path, "fr", "ja")


@pytest.mark.parametrize("first", [("German", "Deutsch"), ("No", "Nein"), ("Source", "Quelle")])
def test_a_table_without_a_header_is_source_then_target(save, first):
    path = save("a.tsv", "\t".join(first) + '\n"Go\t"Los\nA "b"\t"B"\n')
    assert pairs(path) == [Pair(*first), Pair('"Go', '"Los'), Pair('A "b"', '"B"')]


def test_one_known_label_tells_two_columns_apart(save):
    assert pairs(save("a.csv", "Tysk;English\nLos;Go")) == [Pair("Go", "Los")]


def test_a_spreadsheets_tsv_has_quoted_cells(save):
    assert pairs(save("a.tsv", 'en\tde\n"a ""b"""\t"c\nd"\n')) == [Pair('a "b"', "c\nd")]


def test_a_moses_prefix(save):
    sides = [save("m.v1.en", "Go\n\nStop\n"), save("m.v1.de_DE", "Los\n\nHalt")]
    prefix = sides[0].with_suffix("")
    assert memory_files(prefix, "en", "de") == memory_files(prefix.parent, "en", "de") == sides
    assert pairs(prefix) == pairs(prefix.parent) == [Pair("Go", "Los"), Pair("Stop", "Halt")]
    with pytest.raises(InputError, match=r"m\.v1\.fr: no such file"):
        pairs(prefix, "en", "fr")
    with pytest.raises(InputError, match="Moses prefix, such as"):
        pairs(sides[0])
    save("m.v1.de_DE", "Los\n")
    with pytest.raises(InputError, match=r"has 3 lines and .* has 1"):
        pairs(prefix)


def test_a_catalogue_serves_both_directions_with_reviewed_pairs_only(save):
    path = save("a.po", po("de_DE", "Los"))
    assert stated_languages(path) == ("en", "de-DE")
    assert (pairs(path), pairs(path, "de", "en")) == ([Pair("Go", "Los")], [Pair("Los", "Go")])
    with pytest.raises(InputError, match="nothing from fr to de; its languages are de-DE, en"):
        pairs(path, "fr", "de")


def test_a_folder_gives_only_the_variant_asked_for(save, tmp_path):
    for code, text in {"de": "Los", "de_CH": "Hopp", "pt_BR": "Vai", "pt_PT": "Vá"}.items():
        save(f"po/{code}.po", po(code, text))
    save("fr/LC_MESSAGES/shop.po", po("", "Allez"))
    save("old.tmx", tmx({"en": "Stop", "de-DE": "Halt"}))
    save(".cache/de.po", "not a catalogue")
    assert pairs(tmp_path) == [Pair("Stop", "Halt"), Pair("Go", "Los")]
    assert pairs(tmp_path, "fr", "en") == [Pair("Allez", "Go")]
    assert pairs(tmp_path, "en", "pt-BR") == [Pair("Go", "Vai")]
    with pytest.raises(InputError, match="several variants of pt"):
        pairs(tmp_path, "en", "pt")
    with pytest.raises(InputError, match="nothing from en to ja"):
        pairs(tmp_path, "en", "ja")


def test_tmx_variants_are_never_mixed(save):
    path = save("a.tmx", tmx({"en": "a", "pt-BR": "b", "zh-CN": "c"}, {"en": "d", "pt-PT": "e"}))
    assert pairs(path, "en", "pt-PT") == [Pair("d", "e")]
    with pytest.raises(InputError, match="several variants"):
        pairs(path, "en", "pt")
    with pytest.raises(InputError, match="nothing from en to zh-TW"):
        pairs(path, "en", "zh-TW")


def test_tmx_codes_match_those_of_xliff(save, parse):
    source = '<bpt i="5" x="8">b</bpt>red<ept i="5"/> car<ph x="2">%s</ph>'
    target = '<ph x="2">%s</ph>Auto, <!-- c --><bpt i="1" x="8">b</bpt>rot<ept i="1"/>'
    path = save("a.tmx", tmx({"en": source, "de": target}))
    unit = '<trans-unit><source><g id="a">red</g> car<x id="b"/></source></trans-unit>'
    segment = parse("a.xlf", f"<xliff><file><body>{unit}</body></file></xliff>").entries[0].segment
    assert pairs(path) == [Pair(segment.text, '<x id="2"/>Auto, <g id="1">rot</g>')]
    assert pairs(path, "de", "en") == [
        Pair('<x id="1"/>Auto, <g id="2">rot</g>', '<g id="2">red</g> car<x id="1"/>')
    ]


def test_a_long_tmx_arrives_whole_without_machine_output(save):
    text = tmx(*({"en": f"a{i}", "de": f"b{i}"} for i in range(3000)))
    path = save("a.tmx", text.replace("<tu>", '<tu creationid="MT!">', 1))
    assert pairs(path) == [Pair(f"a{i}", f"b{i}") for i in range(1, 3000)]
    assert stated_languages(path) == ("en", "de")


WORDS = st.lists(st.sampled_from(['<x id="1"/>', '<g id="2">', "</g>", "&", "<b>", "\r\n", " "]))
TEXTS = WORDS.map(lambda words: "a" + "".join(words))


@given(st.builds(Pair, TEXTS, TEXTS, st.sampled_from(["", "<menu>"])))
def test_a_written_tmx_reads_back(tmp_path_factory, pair):
    path = tmp_path_factory.getbasetemp() / "written.tmx"
    path.write_bytes(write_tmx([pair], "en", "de"))
    assert pairs(path) == [pair]


LAUGHS = "".join(f'<!ENTITY e{i + 1} "{f"&e{i};" * 10}">' for i in range(10))


@pytest.mark.parametrize(
    ("text", "message"),
    [
        (TMX.replace("<seg>Go", "<seg a>Go"), "line 3: malformed XML"),
        (TMX[:-30], "malformed XML"),
        ("", "malformed XML"),
        ("<html><body/></html>", "not a TMX file"),
        (tmx({"en": "a&nbsp;b", "de": "c"}), "line 2: entities"),
        (tmx({"en": "&e10;"}, doctype=f'<!DOCTYPE tmx [<!ENTITY e0 "a">{LAUGHS}]>'), "entit"),
        (tmx({"en": "<hi>" * 999 + "</hi>" * 999, "de": "a"}), "depth"),
    ],
    ids=lambda value: value[-12:],
)
def test_a_bad_tmx_is_refused(save, text, message):
    with pytest.raises(InputError, match=message):
        pairs(save("a.tmx", text))


@pytest.mark.parametrize("name", ["absent.tmx", "absent"])
def test_a_missing_memory_is_named(tmp_path, name):
    with pytest.raises(InputError, match=f"{name}: no such file"):
        pairs(tmp_path / name)
