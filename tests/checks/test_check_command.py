import json

import pytest

HEADER = 'msgid ""\nmsgstr "Language: de\\nContent-Type: text/plain; charset=UTF-8\\n"\n'


@pytest.fixture
def write(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)

    def file(name, text):
        (tmp_path / name).write_text(text, encoding="utf-8")
        return name

    return file


def catalogue(*pairs):
    return HEADER + "".join(f'\nmsgid "{source}"\nmsgstr "{target}"\n' for source, target in pairs)


def test_a_broken_entry_fails_with_its_file_and_line(cli, write):
    run = cli("check", write("de.po", catalogue(("Oar", "Ruder"), ("%d oars", "Ruder"), ("A", ""))))
    assert run.returncode == 1
    assert run.stdout == "de.po:7: error: missing: %d [placeholders]\n"
    assert run.stderr == "translations: 2, untranslated: 1, errors: 1, warnings: 0\n"


def test_warnings_fail_only_on_request(cli, write):
    name = write("de.po", catalogue(("30 oars", "40 Ruder")))
    assert cli("check", name).returncode == 0
    assert cli("check", name, "--strict").returncode == 1
    assert cli("check", name, "--strict", "--ignore", "numbers").returncode == 0
    assert cli("check", name, "--ignore", "number").returncode == 2


def test_json_lines(cli, write):
    run = cli("check", write("de.po", catalogue(("%d oars", "Ruder"))), "--json")
    assert json.loads(run.stdout) == {
        "file": "de.po",
        "place": "line 4",
        "check": "placeholders",
        "message": "missing: %d",
        "hard": True,
        "source": "%d oars",
        "target": "Ruder",
    }


def test_glossary(cli, write):
    name = write("de.po", catalogue(("Two oars", "Zwei Paddel")))
    run = cli("check", name, "--glossary", write("terms.csv", "en,de\noar,Ruder\n"), "--from", "en")
    assert run.stdout == "de.po:4: warning: 'oar' should be 'Ruder' [glossary]\n"


def test_json_is_checked_against_its_original_by_key(cli, write):
    write("en.json", '{"a": "Oak", "b": {"c": "{n} elms"}, "d": "Ash"}')
    write("de.json", '{"b": {"c": "{Zahl} Ulmen"}, "a": "Eiche"}')
    run = cli("check", "de.json", "--original", "en.json")
    assert run.returncode == 1
    assert "b.c: error: missing: {n}; not in the source: {Zahl}" in run.stdout
    assert "translations: 2, untranslated: 1" in run.stderr


def test_a_file_in_one_language_never_passes_unchecked(cli, write):
    run = cli("check", write("de.json", '{"a": "Eiche"}'))
    assert run.returncode == 2
    assert "--original" in run.stderr
    assert cli("check", "de.json", "--original", write("en.json", '{"b": "Oak"}')).returncode == 2


def test_text_is_checked_line_by_line(cli, write):
    write("en.txt", "Oak\n\n%s elms\n")
    run = cli("check", write("de.txt", "Eiche\n\nUlmen\n"), "--original", "en.txt")
    assert run.stdout == "de.txt:3: error: missing: %s [placeholders]\n"
    run = cli("check", write("short.txt", "Eiche\n"), "--original", "en.txt")
    assert run.returncode == 2
    assert "short.txt: the original has 3 lines, and this 1" in run.stderr


def test_an_unreadable_file_does_not_hide_the_others(cli, write):
    run = cli("check", "gone.po", write("de.po", catalogue(("%d oars", "Ruder"))))
    assert run.returncode == 2
    assert "gone.po" in run.stderr
    assert "de.po:4: error" in run.stdout


def test_a_terminal_escape_in_a_file_stays_text(cli, write):
    write("en.txt", '<a href="x">Oak</a>\n')
    run = cli("check", write("de.txt", '<a href="\x1b[2J">Eiche</a>\n'), "--original", "en.txt")
    assert "\x1b" not in run.stdout
    assert "\\x1b[2J" in run.stdout


def test_drafts_are_checked_unless_skipped(cli, write):
    name = write("de.po", HEADER + '\n#, fuzzy\nmsgid "%d oars"\nmsgstr "Ruder"\n')
    assert cli("check", name).returncode == 1
    assert cli("check", name, "--skip-drafts").returncode == 0


def test_each_plural_form_is_checked(cli, write):
    entry = 'msgid "%d oar"\nmsgid_plural "%d oars"\nmsgstr[0] "ein Ruder"\nmsgstr[1] "Ruder"\n'
    run = cli("check", write("de.po", f"{HEADER}\n{entry}"))
    assert run.stdout == "de.po:4: error: form 1: missing: %d [placeholders]\n"
