import shutil
import subprocess

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError
from mutatis.formats.pairs import reviewed_pairs
from mutatis.formats.po.plurals import numbers_by_form, rule_for
from mutatis.types import Fill, Pair, Segment

KITES = '#, c-format\nmsgid "%d kite"\nmsgid_plural "%d kites"\nmsgstr[0] ""\nmsgstr[1] ""\n'
OPEN = 'msgid "Open"\nmsgstr ""\n'


def header(language="de", charset="UTF-8", rule="nplurals=2; plural=(n != 1);"):
    return (
        f'msgid ""\nmsgstr ""\n"Language: {language}\\n"\n'
        f'"Content-Type: text/plain; charset={charset}\\n"\n"Plural-Forms: {rule}\\n"\n\n'
    )


TEMPLATE = "#, fuzzy\n" + header("", "CHARSET", "nplurals=INTEGER; plural=EXPRESSION;")


def echo(document):
    return {i: Fill(f"{entry.segment.text} ö") for i, entry in enumerate(document.entries)}


@pytest.mark.parametrize("newline", ["\n", "\r\n"])
def test_only_the_filled_entry_changes(parse, newline):
    kept = header() + '#:  odd.c:1\nmsgid "Sa"  "ve"\nmsgstr   "Sichern"\n\n'
    before = kept + '# Keep it short\n#. A verb\n#, c-format\nmsgid "Go %s"\nmsgstr ""'
    after = kept + (
        "# Keep it short\n# mutatis: t5, score 71\n#. A verb\n#, fuzzy, c-format\n"
        'msgid "Go %s"\nmsgstr ""\n"\\"Los\\"\\n"\n"%s"'
    )
    document = parse("de.po", before.replace("\n", newline))
    assert document.render({}).data.decode() == before.replace("\n", newline)
    output = document.render({1: Fill('"Los"\n%s', provenance="t5,\nscore 71")}).data
    assert output.decode() == after.replace("\n", newline)
    again = parse("de.po", output)
    assert [entry.state for entry in again.entries] == ["reviewed", "draft"]
    assert again.entries[1].segment == document.entries[1].segment
    assert reviewed_pairs(again) == [Pair("Save", "Sichern")]


def test_context_notes_and_flags_reach_the_segment(parse):
    text = (
        '#. gasket\n#: a.c:1\n#, no-c-format, max-length:9\nmsgctxt "part"\nmsgid "Seal"\nmsgstr ""'
    )
    flags = frozenset({"no-c-format", "max-length:9"})
    assert parse("a.po", text).entries[0].segment == Segment("Seal", "part", "gasket", flags, 9)


def test_human_work_is_never_overwritten(parse):
    text = 'msgid "a"\nmsgstr "b"\n\n#, read-only\nmsgid "c"\nmsgstr ""\n'
    rendered = parse("a.po", text).render({0: Fill("x"), 1: Fill("y")})
    assert rendered.data.decode() == text
    assert len(rendered.notices) == 2


def test_an_accepted_translation_loses_the_marks_of_the_draft(parse):
    text = '# mutatis: old\n#, fuzzy\n#| msgid "z"\nmsgid "a"\nmsgstr "b"\n'
    output = parse("a.po", text).render({0: Fill("c", False, "new")}).data
    assert output == b'# mutatis: new\nmsgid "a"\nmsgstr "c"\n'


def test_an_obsolete_entry_keeps_its_flags_to_itself(parse):
    text = '#, fuzzy\n#~ msgid "a"\n#~ msgstr "b"\n\nmsgid "c"\nmsgstr "d"\n'
    assert [entry.state for entry in parse("a.po", text).entries] == ["reviewed"]


def test_polish_gets_three_forms_each_with_a_number(parse):
    document = parse("a.pot", TEMPLATE + KITES, target="pl")
    asked = [(entry.segment.text, entry.segment.count) for entry in document.entries]
    assert asked == [("%d kite", 1), ("%d kites", 2), ("%d kites", 5)]
    assert ["rare-plural" in e.segment.flags for e in document.entries] == [True, False, False]
    forms = ["%d latawiec", "%d latawce", "%d latawców"]
    again = parse("pl.po", document.render(dict(enumerate(map(Fill, forms)))).data, None, None)
    assert (again.source_language, again.target_language) == ("en", "pl")
    assert [entry.target for entry in again.entries] == forms


@pytest.mark.parametrize(
    ("language", "asked"),
    [("de", ("One kite", 1)), ("ru", ("%d kites", 21)), ("ja", ("%d kites", 2))],
)
def test_a_form_for_many_numbers_keeps_the_number(parse, language, asked):
    text = TEMPLATE + KITES.replace('"%d kite"', '"One kite"')
    segment = parse("a.pot", text, target=language).entries[0].segment
    assert (segment.text, segment.count) == asked


def test_pairs_tell_plural_forms_apart(parse):
    document = parse("a.pot", TEMPLATE + KITES, target="pl")
    output = document.render({i: Fill(text, False) for i, text in enumerate("abc")}).data
    assert reviewed_pairs(parse("pl.po", output, target="pl")) == [
        Pair("%d kite", "a"),
        Pair("%d kites", "b", "[n=2]"),
        Pair("%d kites", "c", "[n=5]"),
    ]


def test_a_finished_plural_with_too_few_forms_is_flagged(parse):
    text = header(rule=rule_for("pl")) + KITES.replace('""', '"%d x"')
    assert ["wrong-form-count" in e.segment.flags for e in parse("a.po", text).entries] == [
        True
    ] * 2


def test_the_files_plural_rule_wins_but_not_a_templates(parse):
    assert len(parse("a.po", header("pl") + KITES, target="pl").entries) == 2
    assert len(parse("a.pot", header("en") + KITES, target="pl").entries) == 3


@pytest.mark.parametrize(
    ("language", "count"),
    [("zh-TW", 1), ("id", 1), ("tr", 2), ("pt-BR", 2), ("uk", 3), ("sr-Latn", 3), ("ar", 6)],
)
def test_languages_have_their_number_of_forms(language, count):
    assert len(numbers_by_form(rule_for(language))) == count


def test_plural_forms_are_written_whole_or_not_at_all(parse):
    rendered = parse("a.po", header() + KITES).render({0: Fill("%d Drachen")})
    assert rendered.data.decode() == header() + KITES
    assert "another form" in rendered.notices[0]
    assert rendered.unwritten == 1


@pytest.mark.skipif(not shutil.which("msgfmt"), reason="needs gettext")
@pytest.mark.parametrize("language", ["de", "ru", "ar", "ja", "sr-Latn", "fil"])
def test_msgfmt_accepts_a_filled_template(parse, language):
    spelled = KITES.replace('"%d kite"', '"One kite"')
    document = parse("a.pot", f"{TEMPLATE}{KITES}\n{spelled}\n{OPEN}", target=language)
    output = document.render(echo(document)).data
    command = ["msgfmt", "--check", "--use-fuzzy", "-o", "-", "-"]
    result = subprocess.run(command, input=output, capture_output=True)
    assert result.returncode == 0, result.stderr
    assert output.startswith(b'msgid ""')
    assert parse("a.po", output, target=None).target_language == language


def test_a_plural_with_an_empty_msgid_is_no_header(parse):
    document = parse("a.pot", KITES.replace('"%d kite"', '""') + OPEN)
    output = document.render({0: Fill("Auf")}).data
    assert [entry.target for entry in parse("a.po", output).entries] == ["Auf"]


def test_a_charset_too_small_becomes_utf8(parse):
    rendered = parse("a.po", header(charset="ASCII") + OPEN).render({0: Fill("Öffnen")})
    assert rendered.data.decode() == header() + '#, fuzzy\nmsgid "Open"\nmsgstr "Öffnen"\n'
    assert "from ASCII to UTF-8" in rendered.notices[0]


def test_a_charset_that_suffices_stays_and_escaped_bytes_convert(parse):
    text = header(charset="ISO-8859-1") + 'msgid "Size"\nmsgstr "Gr\\366ße"\n\n' + OPEN
    document = parse("a.po", text.encode("latin-1"))
    assert b'"\xd6ffnen"' in document.render({1: Fill("Öffnen")}).data
    converted = parse("a.po", document.render({1: Fill("„Auf“")}).data)
    assert [entry.target for entry in converted.entries] == ["Größe", "„Auf“"]


def test_another_language_than_asked_is_named(parse):
    with pytest.raises(InputError, match="target language is pt, not pt-BR"):
        parse("a.po", header("pt") + OPEN, target="pt-BR")


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ('msgid "a"\nmsgstr "b\n', "line 2: expected"),
        ('msgid "a"\n\nmsgid "b"\nmsgstr ""', "line 3: expected msgstr"),
        ('msgid "a"\n', "found the end"),
        ('msgid "a"\nmsgid_plural "b"\nmsgstr[1] ""', r"line 3: expected msgstr\[0\]"),
        ('msgid "a"\nmsgstr "b"\n<<<<<<< HEAD\n', "line 3: .*<<<"),
        ('msgid "\\777"\nmsgstr ""', "not a character"),
        (header(charset="rot13"), "rot13"),
        (header(charset="UTF-16"), "UTF-16"),
        (header(rule="nplurals=2; plural=n/0;") + KITES, "Plural-Forms"),
        (header(rule="nplurals=2; plural=n;") + KITES, "Plural-Forms"),
        (header(rule="nplurals=999; plural=0;") + KITES, "Plural-Forms"),
        (header(rule="nplurals=2; plural=exit();") + KITES, "Plural-Forms"),
    ],
)
def test_a_malformed_file_is_refused_with_its_place(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse("a.po", text)


@given(st.text(st.characters(codec="utf-8", exclude_characters="\0\x04"), min_size=1))
def test_any_text_reads_back(parse, text):
    output = parse("a.po", header() + OPEN).render({0: Fill(text, provenance=text)}).data
    assert [entry.target for entry in parse("a.po", output).entries] == [text]


PIECES = [*KITES.splitlines(True), *OPEN.splitlines(True), OPEN, KITES, header(), TEMPLATE]
PIECES += ['"x"', "\n", "\r", "\\", '"', "#, fuzzy\n", "#~ ", "#|", "# a", 'msgctxt "c" ']


@given(st.lists(st.sampled_from(PIECES), max_size=8).map("".join))
def test_any_input_is_refused_or_survives(parse, text):
    try:
        document = parse("a.po", text)
    except InputError:
        return
    fills = {i: fill for i, fill in echo(document).items() if document.entries[i].state == "empty"}
    again = parse("a.po", document.render(fills).data).entries
    assert [entry.segment for entry in again] == [entry.segment for entry in document.entries]
    assert all((again[i].target, again[i].state) == (f.text, "draft") for i, f in fills.items())
