import codecs

import pytest
from hypothesis import given
from hypothesis import strategies as st
from lxml import etree

from mutatis.errors import InputError
from mutatis.formats.pairs import reviewed_pairs
from mutatis.types import Fill, Segment

SEGMENTED = (
    '<source>A. B.</source><seg-source><mrk mtype="seg" mid="1">A.</mrk> '
    '<mrk mtype="seg" mid="2">B.</mrk></seg-source>'
)


def version1(body, languages='source-language="en" target-language="de"'):
    return (
        '<xliff version="1.2" xmlns="urn:oasis:names:tc:xliff:document:1.2" xmlns:mq="MQXliff" '
        f'xmlns:sdl="urn:sdl"><file {languages}><body>{body}</body></file></xliff>'
    )


def unit(content, attributes=""):
    return version1(f'<trans-unit id="1"{attributes}>{content}</trans-unit>')


def version2(content, attributes="", languages='srcLang="en" trgLang="de"'):
    return (
        f'<xliff version="2.0" xmlns="urn:oasis:names:tc:xliff:document:2.0" {languages}>'
        f'<file id="f"><unit id="1"{attributes}>{content}</unit></file></xliff>'
    )


@pytest.fixture
def fill(parse):
    def call(text, *answers, needs_review=True):
        fills = {i: Fill(answer, needs_review) for i, answer in enumerate(answers) if answer}
        return parse("a.xlf", text).render(fills).data.decode()

    return call


@pytest.mark.parametrize(
    ("mark", "codec", "declared"),
    [
        (b"", "utf-8", "UTF-8"),
        (codecs.BOM_UTF8, "utf-8", "UTF-8"),
        (codecs.BOM_UTF16_LE, "utf-16-le", "UTF-16"),
        (codecs.BOM_UTF16_BE, "utf-16-be", "UTF-16"),
        (b"", "latin-1", "ISO-8859-1"),
    ],
)
def test_only_the_target_is_added(parse, mark, codec, declared):
    def saved(target):
        content = f"\r\n  <source a='>'>Café &#38; <![CDATA[<tea>]]></source>{target}\r\n<!--c-->"
        text = f'<?xml version="1.0" encoding="{declared}"?>\r\n{unit(content)}'
        return mark + text.encode(codec, "xmlcharrefreplace")

    document = parse("a.xlf", saved(""))
    assert document.entries[0].segment.text == "Café & <tea>"
    assert document.render({}).data == saved("")
    expected = saved('\r\n  <target state="needs-l10n">Tée &amp; €</target>')
    assert document.render({0: Fill("Tée & €")}).data == expected


def test_codes_are_numbered_by_the_source_and_written_as_they_were(parse, fill):
    bold = '<bpt id="b">&lt;b></bpt>{}<ept id="b">&lt;/b></ept>'
    source = f"<source><ph id='9'>%s</ph> {bold.format('red')} <g id='k'>car</g></source>"
    target = f"<g id='k'>Auto</g> {bold.format('rot')} <ph id='9'>%s</ph>"
    answer = '<g id="3">Auto</g> <g id="2">rot</g> <x id="1"/>'
    output = fill(unit(source + "<target/>"), answer)
    assert output == unit(f'{source}<target state="needs-l10n">{target}</target>')
    entry = parse("a.xlf", output).entries[0]
    assert entry.segment.text == '<x id="1"/> <g id="2">red</g> <g id="3">car</g>'
    assert (entry.target, entry.state) == (answer, "draft")


def test_overlapping_and_protected_codes_stand_alone(parse):
    source = (
        '<source><g id="1"><bx id="2" rid="r"/>a</g>b<ex id="3" rid="r"/>'
        '<mrk mtype="protected">ACME</mrk></source>'
    )
    text = parse("a.xlf", unit(source)).entries[0].segment.text
    assert text == '<g id="1"><x id="2"/>a</g>b<x id="3"/><x id="4"/>'


@pytest.mark.parametrize("code", ["", '<x id="1"/>'])
def test_text_that_looks_like_a_code_stays_text(parse, fill, code):
    content = f'Type &lt;x id="1"/&gt; or &lt;/g&gt;{code}'
    text = unit(f"<source>{content}</source>")
    assert f">{content}</target>" in fill(text, parse("a.xlf", text).entries[0].segment.text)


@pytest.mark.parametrize(
    "answer",
    ["a", '<g id="1">a', '</g><g id="1">', '<g id="1">a</g><x id="2"/>', '<g id="1">\x01</g>'],
)
def test_what_would_break_the_file_is_not_written(parse, answer):
    text = unit('<source><g id="7">a</g></source>')
    rendered = parse("a.xlf", text).render({0: Fill(answer)})
    assert rendered.data.decode() == text
    assert rendered.notices[0].startswith("unit 1: not written")
    assert rendered.unwritten == 1


@pytest.mark.parametrize(
    ("attributes", "target", "state"),
    [
        ("", "", "empty"),
        ("", '<target state="new">Go</target>', "empty"),
        ("", '<target state="new">Los</target>', "draft"),
        ("", "<target>Go</target>", "draft"),
        ("", "<target>Los</target>", "reviewed"),
        ("", '<target state="needs-review-translation">Los</target>', "draft"),
        ("", '<target state="translated" state-qualifier="mt-suggestion">Los</target>', "draft"),
        ("", '<target state="final">Go</target>', "reviewed"),
        ("", "<alt-trans><target>Los</target></alt-trans>", "empty"),
        (' approved="no"', "<target>Los</target>", "draft"),
        (' approved="yes"', "", "locked"),
        (' translate="no"', "", "locked"),
        (' mq:status="PartiallyEdited"', "<target>Los</target>", "draft"),
        (' mq:status="Proofread"', "<target>Los</target>", "reviewed"),
        (' mq:status="NotStarted" mq:locked="locked"', "<target/>", "locked"),
    ],
)
def test_states_of_version_1(parse, attributes, target, state):
    text = unit(f"<source>Go</source>{target}", attributes)
    assert parse("a.xlf", text).entries[0].state == state


def test_groups_hand_down_locks_limits_and_notes(parse):
    body = (
        '<group translate="no" maxwidth="6" size-unit="char"><note>Menu</note>'
        '<trans-unit id="1" size-unit="pixel"><source>A</source></trans-unit>'
        '<trans-unit id="2" resname="b" translate="yes"><source>B</source><note>Verb</note>'
        "</trans-unit></group>"
    )
    first, second = parse("a.xlf", version1(body)).entries
    assert (first.state, first.segment.max_length, second.state) == ("locked", None, "empty")
    assert second.segment == Segment("B", "b", "Menu\nVerb", max_length=6)


def test_a_new_target_takes_the_shape_of_the_segmented_source(parse, fill):
    output = fill(unit(SEGMENTED), None, "Be.")
    markers = '<mrk mtype="seg" mid="1"></mrk> <mrk mtype="seg" mid="2">Be.</mrk>'
    assert output == unit(f'{SEGMENTED}<target state="needs-l10n">{markers}</target>')
    assert [entry.state for entry in parse("a.xlf", output).entries] == ["empty", "draft"]


def test_a_persons_segment_survives_beside_a_missing_one(parse, fill):
    text = unit(f'{SEGMENTED}<target><mrk mtype="seg" mid="1">Ah.</mrk></target>')
    entries = parse("a.xlf", fill(text, None, "Be.")).entries
    assert [entry.target for entry in entries] == ["Ah.", "Be."]


def test_trados_gets_its_own_status(parse, fill):
    def trados(second, status):
        return unit(
            f'{SEGMENTED}<target><mrk mtype="seg" mid="1">Ah.</mrk> '
            f'<mrk mtype="seg" mid="2"{second}</target><sdl:seg-defs>'
            f'<sdl:seg id="1" conf="Translated"/><sdl:seg id="2"{status} /></sdl:seg-defs>'
        )

    output = fill(trados("/>", ' percent="0"'), None, "Be.")
    assert output == trados(">Be.</mrk>", ' conf="Draft" origin="mt" origin-system="mutatis"')
    assert [pair.target for pair in reviewed_pairs(parse("a.sdlxliff", output))] == ["Ah."]
    assert parse("a.sdlxliff", trados("/>", ' locked="true"')).entries[1].state == "locked"


def test_memoq_gets_its_own_status(fill):
    output = fill(unit("<source>Go</source><target/>", ' mq:status="NotStarted"'), "Los")
    assert output == unit(
        "<source>Go</source><target>Los</target>", ' mq:status="MachineTranslated"'
    )


def test_version_2_marks_the_segment_and_states_the_language(parse, fill):
    source = '<source xml:space="preserve"><pc id="p">a</pc><cp hex="0007"/></source>'
    text = version2(
        f'<segment subState="my:x" state="translated">{source}</segment>', "", 'srcLang="en"'
    )
    assert parse("a.xlf", text).entries[0].segment.text == '<g id="1">a</g>\a'
    target = source.replace("source", "target").replace(">a<", ">b<")
    assert fill(text, '<g id="1">b</g>\a') == version2(
        f'<segment state="initial">{source}{target}</segment>'
    )


def test_version_2_protects_across_segments_and_reads_limits(parse):
    content = (
        '<notes><note>Short</note></notes><segment><source>Run <sm id="m" translate="no"/>ls'
        "</source></segment><ignorable><source> </source></ignorable><segment><source>-l"
        '<em startRef="m"/> now</source></segment>'
    )
    entries = parse("a.xlf", version2(content, ' xmlns:s="s" s:sizeRestriction="2,40"')).entries
    assert [entry.segment for entry in entries] == [
        Segment('Run <x id="1"/><x id="2"/>', notes="Short", max_length=40),
        Segment('<x id="1"/><x id="2"/> now', notes="Short", max_length=40),
    ]


@pytest.mark.parametrize(
    "text",
    [unit("<source>A</source>"), version2("<segment><source>A</source></segment>")],
    ids=["1", "2"],
)
class TestBothVersions:
    def test_an_accepted_translation_is_reviewed(self, parse, fill, text):
        assert parse("a.xlf", fill(text, "B", needs_review=False)).entries[0].state == "reviewed"

    def test_an_answer_equal_to_its_source_is_a_draft(self, parse, fill, text):
        assert parse("a.xlf", fill(text, "A")).entries[0].state == "draft"

    def test_another_language_than_asked_is_named(self, parse, text):
        with pytest.raises(InputError, match="target language is de, not fr"):
            parse("a.xlf", text, target="fr")


@given(st.text(min_size=1).filter(str.strip), st.booleans())
def test_any_text_reads_back_or_is_refused(parse, answer, old):
    text = unit("<source>A</source>") if old else version2("<segment><source>A</source></segment>")
    rendered = parse("a.xlf", text).render({0: Fill(answer)})
    etree.fromstring(rendered.data)
    assert parse("a.xlf", rendered.data).entries[0].target == ("" if rendered.notices else answer)


def test_files_of_other_languages_are_left_alone(parse):
    file = (
        '<file source-language="en" target-language="{0}"><body>'
        '<trans-unit id="{0}"><source>A</source></trans-unit></body></file>'
    )
    document = parse("a.xlf", f"<xliff>{file.format('fr')}{file.format('de-DE')}</xliff>")
    assert [entry.place for entry in document.entries] == ["unit de-DE"]
    assert "other languages" in document.render({}).notices[0]


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("<xliff>\n<file></xliff>", "line 2: malformed XML"),
        ("<html/>", "not an XLIFF file"),
        ('<!DOCTYPE xliff [<!ENTITY a "aa"><!ENTITY b "&a;&a;">]><xliff>&b;</xliff>', "entities"),
        ('<!DOCTYPE xliff SYSTEM "absent.dtd"><xliff>&nbsp;</xliff>', "entities"),
        ("<xliff>" + "<g>" * 1000, "nested more than 200"),
        ('<?xml version="1.0" encoding="none"?><xliff/>', "unknown encoding"),
    ],
    ids=lambda value: value[:12],
)
def test_bad_xml_is_refused(parse, text, message):
    with pytest.raises(InputError, match=message):
        parse("a.xlf", text)


@pytest.mark.parametrize(("language", "branches"), [("pl", 4), ("de", 2), ("ja", 1)])
def test_an_angular_plural_gets_the_targets_branches(cli, save, language, branches):
    count = '<x id="INTERPOLATION" equiv-text="{{n}}"/>'
    source = f"<source>{{VAR_PLURAL, plural, one {{{count} oar}} other {{{count} oars}}}}</source>"
    path = save("a.xlf", unit(source).replace('target-language="de"', ""))
    result = cli("translate", path, "--in-place", "--to", language, "--model", "pseudo")
    target = path.read_text().partition("<target")[2]
    assert result.returncode == 0 and target.count(count) == target.count("óáŕ") >= branches
    assert cli("check", path).returncode == 0


def test_the_added_target_language_is_a_language_tag(parse):
    text = version2("<segment><source>a</source></segment>", languages='srcLang="en"')
    assert b'trgLang="pt-BR"' in parse("a.xlf", text, target="pt_BR").render({0: Fill("b")}).data
