import pytest

from mutatis.checks import protect
from mutatis.types import Pair, Segment


def like_t5(character):
    return (character.isascii() and character not in "{}<\\~^\n") or character in "äöüßé"


def protected(text, can_encode=like_t5, **fields):
    return protect(Segment(text, **fields), can_encode)


def hard(findings):
    return [finding.check for finding in findings if finding.hard]


@pytest.mark.parametrize(
    ("source", "shown", "output", "restored"),
    [
        ("Move %1$s to {shelf}", "Move [1] to [2]", "In [2] mit [ 1 ]", "In {shelf} mit %1$s"),
        ("Open %s of %1", "Open %s of %1", "Öffne %s von %1", "Öffne %s von %1"),
        ("8,75 % of & kde;", "8,75 % of & kde;", "8,75 % von & kde;", "8,75 % von & kde;"),
        ("See [1] for {x}", "See [1] for [2]", "Zu [2] siehe [1]", "Zu {x} siehe [1]"),
        ("From <b>%d</b> oars", "From [1] oars", "Aus [1] Rudern", "Aus <b>%d</b> Rudern"),
        (
            "Dry<br>then <b>fold</b>",
            "Dry [1] then [2] fold [3]",
            "A [1] b [2] c [3]",
            "A<br>b <b>c</b>",
        ),
        ("<b>Weight:</b>", "Weight:", "Gewicht:", "<b>Gewicht:</b>"),
        ("Type &lt;tab&gt; now", "Type [1] tab [2] now", "Nun [1] Tab [2]", "Nun &lt;Tab&gt;"),
        ("&Rotate", "Rotate", "Drehen", "D&rehen"),
        ("_Open", "Open", "Datei öffnen", "_Datei öffnen"),
        ("Save _As…", "Save As...", "Speichern als...", "Speichern _als…"),
        ("E&xit...", "Exit...", "終了...", "終了(&X)..."),
        ("Nuts && &bolts", "Nuts && bolts", "Muttern && Bolzen", "Muttern && &Bolzen"),
        ("Öffnen", "öffnen", "open", "Open"),
        ("Nach Österreich", "Nach österreich", "To österreich", "To Österreich"),
        ("Sag „Señor“", 'Sag "Senor"', 'Say "Senor"', 'Say "Señor"'),
        ("IdentitÃ¤t", "Identität", "Identity", "Identity"),
        ("In ~/bin", "In [1] /bin", "Unter [1] /bin", "Unter ~/bin"),
    ],
)
def test_round_trip(source, shown, output, restored):
    part = protected(source)
    assert part.text == shown
    assert part.restore(output) == (restored, ())


@pytest.mark.parametrize("output", ["Nach [2]", "[1] [1] [2]", "(1) [2]", "[1] [2] [3]", "[I] [2]"])
def test_an_altered_mask_is_rejected(output):
    assert hard(protected("Move {crate} to {shelf}").restore(output)[1]) == ["masks"]


def test_a_mask_copied_from_an_example_is_rejected():
    assert hard(protected("Move it").restore("Räume [1]")[1]) == ["masks"]


def test_unnumbered_placeholders_keep_their_order_even_if_alike():
    assert hard(protected("{} beats {}").restore("[2] verliert gegen [1]")[1]) == ["masks"]


@pytest.mark.parametrize(
    ("count", "text", "output", "restored"),
    [
        (1, "%d kite", "1 latawiec", "%d latawiec"),
        (2, "%d kites", "2 latawce", "%d latawce"),
        (5, "%d kites", "5 latawców", "%d latawców"),
    ],
)
def test_a_plural_form_is_asked_for_with_a_sample_number(count, text, output, restored):
    part = protected(text, count=count, other_form="%d kites" if count == 1 else "%d kite")
    assert part.text == text.replace("%d", str(count))
    assert part.restore(output) == (restored, ())


def test_the_sample_number_goes_to_the_counted_noun():
    part = protected("Bay %d has %d kites", count=5, other_form="Bay %d has %d kite")
    assert part.text == "Bay %d has 5 kites"


def test_a_sample_number_that_the_text_already_has_is_not_used():
    assert protected("%d kites in bay 5", count=5).text == "%d kites in bay 5"


def test_an_examples_plural_form_is_not_tied_to_the_sample_number():
    part = protected("{n} kites", lambda _: True, count=5, other_form="{n} kite")
    assert part.example(Pair("{n} oars", "{n} wiosła")) == Pair("%d oars", "%d wiosła")
    assert part.restore("%d latawców") == ("{n} latawców", ())


def test_examples_have_the_same_form():
    example = Pair("<b>_Put {a} on\nthe {b}</b> ", "<b>Auf {b} _kommt {a}</b> ", "menu")
    shown = Pair("Put [1] on the [2]", "Auf [2] kommt [1]", "menu")
    assert protected("Move {x} to {y}").example(example) == shown


def test_letters_that_the_model_cannot_write_come_back_from_the_examples():
    part = protected("Open no changes")
    assert part.example(Pair("Open changes", "Öffnen der Änderungen")).target == (
        "öffnen der änderungen"
    )
    assert part.restore("Keine änderungen öffnen") == ("Keine Änderungen öffnen", ())
    assert part.restore("öffne keine") == ("Öffne keine", ())


def test_characters_beyond_the_model_are_reported():
    text, [finding] = protected("Ask 田中 about it").restore("Frag [1] danach")
    assert (text, finding.check, finding.hard) == ("Frag 田中 danach", "characters", False)
    assert hard(protected("打开文件").restore("[1]")[1]) == ["characters"]
    assert hard(protected("Open").restore("<unk>ffnen")[1]) == ["characters"]
    polish = protected("Oar")
    polish.example(Pair("An oar", "Wiosło"))
    assert "cannot write ł" in polish.restore("Wioslo")[1][0].message


@pytest.mark.parametrize(
    "output",
    [
        '"Der Tank ist leer."',
        "„Der Tank ist leer.“",
        "**Der Tank ist leer.**",
        "Translation: Der Tank ist leer.",
        'Sure! Here is the German translation: "Der Tank ist leer."',
        "Sure!\n\nIn German that is:\n\nDer Tank ist leer.\n\nLet me know if you need more.",
        "Der Tank ist leer.\n(Note: tank may also mean Panzer.)",
        "<think>\nA tank: Panzer?\n</think>\n\nDer Tank ist leer.",
        "No Panzer here.</think>Der Tank ist leer.",
        "```text\nDer Tank ist leer.\n```",
    ],
)
def test_only_the_translation_is_kept(output):
    assert protected("The tank is empty.").restore(output) == ("Der Tank ist leer.", ())


@pytest.mark.parametrize(
    ("source", "output"),
    [('"Tank"', '"Behälter"'), ("Übersetzung: fertig", "Translation: done"), ("Ja, hier", "Sure")],
)
def test_what_the_source_says_is_not_chatter(source, output):
    assert protected(source, lambda _: True).restore(output) == (output, ())


@pytest.mark.parametrize(
    "output",
    [
        "1. Apfel\n2. Birne\n3. Kirsche",
        "Here you go:\n- Apfel\n- Birne",
        "As an AI, I eat none.",
        "<think>Fruits are",
    ],
)
def test_an_answer_is_not_a_translation(output):
    assert hard(protected("List three fruits.").restore(output)[1]) == ["chatter"]


def test_an_apostrophe_does_not_quote_a_java_argument():
    part = protected("The {0}", flags=frozenset({"java-format"}))
    assert part.restore("L'[1]") == ("L''{0}", ())


def test_a_model_may_not_add_tags_even_where_a_person_may():
    part = protected("Dry<p>fold", lambda _: True)
    assert hard(part.restore("Trocknen [1] falten</p>")[1]) == ["tags"]
