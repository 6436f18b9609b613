"""Whatever the text and whatever the model writes, nothing crashes and nothing slips through."""

from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.backends.pseudo import PseudoBackend
from mutatis.checks import Checker, icu, protect, split, split_around_placeholders
from mutatis.types import Pair, Request, Segment

CODES = [
    *[
        "%s",
        "%d",
        "%1$s",
        "%(a)s",
        "%1",
        "%%",
        "%",
        "{a}",
        "{}",
        "{{a}}",
        "{",
        "}",
        "${a}",
        "$a",
        "$",
        "<b>",
        "</b>",
        "<br/>",
        "<p>",
        "<",
        ">",
        "&lt;",
        "&a;",
    ],
    *[
        "&",
        "&&",
        "_",
        "~",
        "#",
        "'",
        "''",
        "[1]",
        "[",
        "]",
        "%Y",
        "\\",
        "https://a.b/c",
        "Ö",
        "中",
        "Ã¤",
        "…",
        "5",
        ".",
        ",",
        "-a",
    ],
    *['<a href="%s">', "</a>", "{n, plural, one {", "} other {", "}}", "{g, select, other {"],
]
WORDS = ["oar", "Kite", "s", " ", " ", " ", "  ", "\n", "\t", ". ", "the red oar"]
FLAGS = ["", "c-format", "python-format", "python-brace-format", "kde-format", "java-format"]
texts = st.lists(st.sampled_from(CODES) | st.sampled_from(WORDS), max_size=12).map("".join)
segments = st.builds(
    Segment,
    texts,
    flags=st.sampled_from(FLAGS).map(lambda flag: frozenset(flag.split())),
    count=st.sampled_from([None, None, 1, 5]),
)
CHECKER = Checker("en", "pl")


def ascii_only(character):
    return character.isascii() and character not in "{}<~\n"


def is_broken(segment, target):
    return any(finding.hard for finding in CHECKER.check(segment, target))


def pseudo_translate(segment, splitter=split):
    layout = splitter(segment, "pl")
    backend = PseudoBackend()
    answers = []
    for part in layout.parts:
        protected = protect(part, backend.can_encode)
        [future] = backend.submit([Request("", protected.text)])
        text, findings = protected.restore(future.result().outputs[0].text)
        assert not any(finding.hard for finding in findings)
        answers.append(text)
    return layout.join(answers)


def test_pseudo_accents_the_words_and_nothing_else():
    segment = Segment(" Move %1$s, %s and &kde; to <b>{shelf}</b>\n")
    assert pseudo_translate(segment) == " Ṁóṽé %1$s, %s áñď &kde; ţó <b>{shelf}</b>\n"


@pytest.mark.parametrize(
    ("text", "flags", "expected"),
    [
        ("Row ~a of ~\n  the oar", "lisp-format", "Ŕóŵ ~a óƒ ~\n  ţĥé óáŕ"),
        ("<b>{n, select, other {oar</b>}}", "", "<b>{n, select, other {óáŕ</b>}}"),
        ("a</b>\toar<b>", "", "á</b>\tóáŕ<b>"),
        ("{n, select, other {oar {  m,\n list }}}", "", "{n, select, other {óáŕ {  m,\n list }}}"),
    ],
)
def test_codes_that_fuzzing_found_exposed_stay_whole(text, flags, expected):
    assert pseudo_translate(Segment(text, flags=frozenset(flags.split()))) == expected


@given(segments)
def test_a_text_is_an_intact_translation_of_itself(segment):
    if not icu.has_choice(segment.text):
        assert not is_broken(segment, segment.text)


@given(segments)
def test_pseudo_breaks_nothing(segment):
    if not is_broken(segment, segment.text):
        whole = pseudo_translate(segment)
        assert not is_broken(segment, whole), whole


@given(segments, texts, texts, texts)
def test_no_input_crashes(segment, source, target, output):
    CHECKER.check(replace(segment, other_form=source), output)
    for splitter in (split, split_around_placeholders):
        layout = splitter(segment, "pl")
        answers = []
        for part in layout.parts:
            protected = protect(part, ascii_only)
            shown = protected.example(Pair(source, target))
            assert all(map(ascii_only, protected.text + shown.source + shown.target))
            answers.append(protected.restore(output)[0])
        CHECKER.check(segment, layout.join(answers))


def nested(depth):
    return "{n, plural, other {" * depth + "oars" + "}}" * depth


def test_nesting_has_a_limit():
    assert not is_broken(Segment(nested(icu.MAX_DEPTH)), pseudo_translate(Segment(nested(20))))
    [finding] = CHECKER.check(Segment(nested(4000)), nested(4000))
    assert finding.hard
    assert "nested more than 20 deep" in finding.message


@pytest.mark.parametrize("unit", ["%(", "{", "{{", "<a ", '<a b="', "&a", " ", "a@", "a.", "'{"])
def test_a_long_run_of_half_open_codes_is_handled(unit):
    """With a quadratic pattern this would take minutes."""
    segment = Segment("oar " + unit * (90_000 // len(unit)) + "!")
    layout = split(segment)
    assert not is_broken(segment, layout.join([part.text for part in layout.parts]))
