import pytest

from mutatis.errors import InputError
from mutatis.prompts import TEMPLATES, Brief, load_template
from mutatis.types import Message, Pair, Term

BRIEF = Brief("de", "en")
EXAMPLES = [Pair("eins", "one"), Pair("zwei", "two")]


@pytest.mark.parametrize(
    ("name", "prompt"),
    [
        ("paper-qe", "eins = one </s> zwei = two </s> {drei} = "),
        (
            "labelled",
            "German: eins\nEnglish: one\n\nGerman: zwei\nEnglish: two\n\nGerman: {drei}\nEnglish:",
        ),
        (
            "instruction",
            "Translate German to English: eins\nEnglish: one\n\n"
            "Translate German to English: zwei\nEnglish: two\n\n"
            "Translate German to English: {drei}\nEnglish:",
        ),
        ("plain", "{drei}"),
    ],
)
def test_raw_templates(name, prompt):
    assert load_template(name).render("{drei}", EXAMPLES, BRIEF) == prompt


def test_chat_shows_examples_as_turns():
    prompt = load_template("chat").render("drei", EXAMPLES, BRIEF)
    assert [turn.role for turn in prompt] == ["system", *["user", "assistant"] * 2, "user"]
    assert prompt[2].content == "one" and prompt[-1].content.endswith("drei")


@pytest.mark.parametrize("name", set(TEMPLATES) - {"plain"})
def test_the_whole_brief_is_shown(name):
    brief = Brief("de", "pt-BR", "menu", "a verb", [Term("Datei", "arquivo")], "Be formal.")
    prompt = str(load_template(name).render("drei", EXAMPLES, brief))
    assert all(
        told in prompt for told in ("menu", "a verb", "arquivo", "Be formal.", "two", "drei")
    )


def test_a_users_own_templates(tmp_path):
    path = tmp_path / "own.jinja"
    path.write_text("{% for e in examples %}{{ e.source }}>{{ e.target }};{% endfor %}{{ text }}>")
    assert (
        load_template(str(path)).render("{{ 1 }}", EXAMPLES, BRIEF) == "eins>one;zwei>two;{{ 1 }}>"
    )
    path.write_text(
        "{% block system %}{{ target_language }}{% endblock %}"
        "{% block user %}{{ text }}{% endblock %}"
    )
    prompt = load_template(str(path)).render("drei", [], BRIEF)
    assert prompt == (Message("system", "English"), Message("user", "drei"))


@pytest.mark.parametrize(
    ("content", "message"),
    [
        ("a\n{% for %}", "line 2"),
        ("{{ txet }}", "txet"),
        ("hello", "never shows"),
        ("{{ text.__class__.__mro__ }}", "unsafe"),
    ],
)
def test_a_faulty_template_is_refused(tmp_path, content, message):
    (tmp_path / "own").write_text(content)
    with pytest.raises(InputError, match=message):
        load_template(str(tmp_path / "own"))
