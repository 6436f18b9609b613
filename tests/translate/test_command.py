import io
import json
import os
import shutil
import signal
import subprocess
import sys
import threading
from pathlib import Path

import pytest
from scripted_server import answer, error, serving

EXAMPLES = Path(__file__).parents[2] / "examples"
PSEUDO = ["--from", "de", "--to", "en", "--model", "pseudo"]
LINES = [f"Satz Nummer {n}" for n in range(12)]


@pytest.fixture(autouse=True)
def folder(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    shutil.copytree(EXAMPLES, tmp_path, dirs_exist_ok=True)
    Path("in.txt").write_text("\n".join(LINES) + "\n")


def remote(server):
    languages = ["--from", "de", "--to", "en"]
    return [
        "translate",
        "in.txt",
        "-o",
        "out.txt",
        *languages,
        "--model",
        "m",
        "--api-base",
        server.url,
        "--concurrency",
        "1",
    ]


def shout(call):
    return answer(call.body["messages"][-1]["content"].partition(": ")[2].upper())


def test_lines_trace_and_summary(cli):
    Path("in.txt").write_text("Zeitplan löschen\n\nNeu\nNeu\n")
    result = cli("translate", "in.txt", *PSEUDO, "--memory", "memory.tmx", "--trace", "t.jsonl")
    first, empty, new, repeated = result.stdout.splitlines()
    assert (result.returncode, first, empty) == (0, "Delete schedule", "") and new == repeated
    assert "4 segments: 1 reused from the memory, 1 repeated. 1 model call," in result.stderr
    traced = [json.loads(line) for line in Path("t.jsonl").read_text().splitlines()]
    assert [line["stop"] for line in traced] == ["exact", "copied", "fixed", "fixed"]
    assert traced[2]["target"] == new and {"examples", "text", "score"} <= set(
        traced[2]["candidates"][0]
    )


def test_standard_input_goes_to_standard_output(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO("Zeitplan löschen\n".encode())))
    result = cli("translate", "-", *PSEUDO, "--memory", "memory.tmx")
    assert (result.returncode, result.stdout) == (0, "Delete schedule\n")


def test_a_second_run_over_the_output_changes_nothing(cli):
    before = Path("app.po").read_bytes()
    assert (
        cli(
            "translate", "app.po", "-o", "en.po", "--model", "pseudo", "--report", "r.html"
        ).returncode
        == 0
    )
    filled = Path("en.po").read_bytes()
    second = cli("translate", "en.po", "--in-place", "--model", "pseudo")
    assert Path("app.po").read_bytes() == before != filled == Path("en.po").read_bytes()
    assert "0 model calls" in second.stderr and "Ventil" in Path("r.html").read_text()


def test_a_files_own_reviewed_entries_are_its_examples(cli):
    with serving(lambda _: answer("Delete schedule")) as server:
        cli("translate", "app.po", "--model", "m", "--api-base", server.url, "--method", "bm25")
    asked = [c.body["messages"] for c in server.calls if "messages" in c.body]
    (prompt,) = [messages for messages in asked if messages[-1]["content"].endswith("löschen")]
    assert prompt[-2]["content"] == "New schedule"


def test_several_files_go_to_a_folder(cli):
    Path("a.json").write_text('{"a.b": "Eiche", "c": [null, 3]}')
    assert cli("translate", "a.json", "app.po", "-o", "out", *PSEUDO).returncode == 0
    assert sorted(path.name for path in Path("out").iterdir()) == ["a.json", "app.po"]
    assert json.loads(Path("out/a.json").read_text())["c"] == [None, 3]


def test_an_output_that_someone_edited_is_kept(cli):
    for method in ("auto", "zero-shot"):
        cli(
            "translate",
            "app.po",
            "-o",
            "en.po",
            *PSEUDO,
            "--memory",
            "memory.tmx",
            "--method",
            method,
        )
    cli("translate", "app.po", "-o", "en.po", *PSEUDO)
    assert not list(Path().glob("en.po.*"))
    Path("en.po").write_text("my own work")
    result = cli("translate", "app.po", "-o", "en.po", *PSEUDO)
    assert Path("en.po.~1~").read_text() == "my own work" and "en.po.~1~" in result.stderr


def test_a_piped_file_has_the_format_of_its_output(cli, monkeypatch):
    monkeypatch.setattr("sys.stdin", io.TextIOWrapper(io.BytesIO(Path("app.po").read_bytes())))
    assert cli("translate", "-", "-o", "piped.po", *PSEUDO).returncode == 0
    cli("translate", "app.po", "-o", "named.po", *PSEUDO)
    assert Path("piped.po").read_bytes() == Path("named.po").read_bytes()


def test_memories_may_follow_one_option_as_a_wildcard_gives_them(cli):
    Path("in.txt").write_text("Zeitplan löschen\nEiche\n")
    Path("more.tsv").write_text("de\ten\nEiche\tOak\n")
    spread = cli("translate", "in.txt", "--memory", "memory.tmx", "more.tsv", *PSEUDO)
    assert spread.stdout == "Delete schedule\nOak\n"
    assert cli("translate", *PSEUDO, "--memory", "more.tsv", "in.txt").stdout.endswith("\nOak\n")


def test_each_file_keeps_its_own_language(cli):
    entry = 'msgid "%d kite"\nmsgid_plural "%d kites"\nmsgstr[0] ""\nmsgstr[1] ""\n'
    Path("po").mkdir()
    for language, oak in (("de", "Eiche"), ("pl", "Dąb")):
        header = f'msgid ""\nmsgstr "Language: {language}\\n"\n\n'
        Path(f"{language}.po").write_text(f'{header}msgid "Oak"\nmsgstr ""\n\n{entry}')
        Path(f"po/{language}.po").write_text(f'{header}msgid "Oak"\nmsgstr "{oak}"\n')
    result = cli("translate", "de.po", "pl.po", "--in-place", "--memory", "po", "--model", "pseudo")
    german, polish = Path("de.po").read_text(), Path("pl.po").read_text()
    assert result.returncode == 0 and "Eiche" in german and "Dąb" in polish
    assert "msgstr[2]" in polish and "msgstr[2]" not in german


def test_update_fills_only_the_missing_keys_and_learns_from_the_others(cli):
    Path("de.json").write_text('{"new": "Neuer Plan", "drop": "Plan löschen"}')
    Path("en.json").write_text('{"new": "New schedule", "old": "Kept"}')
    with serving(lambda _: answer("Delete schedule")) as server:
        command = ["translate", "de.json", "-o", "en.json", *remote(server)[4:], "--no-cache"]
        assert "total              1" in cli(*command, "--update", "--dry-run").stdout
        assert cli(*command, "--update").returncode == 0
        assert "New schedule" in str(server.calls[0].body)
        assert "0 model calls" in cli(*command, "--update").stderr
        updated = '{"new": "New schedule", "drop": "Delete schedule", "old": "Kept"}'
        assert Path("en.json").read_text() == updated and not list(Path().glob("en.json.*"))
        assert "--update" in cli(*command).stderr
    assert Path("en.json.~1~").read_text() == updated


def test_a_dry_run_takes_no_chance_likeness_for_a_match(cli):
    Path("m.tsv").write_text("de\ten\nSetzt das Datenverzeichnis des Servers.\tSets it.\n")
    Path("in.txt").write_text("Das Erleichtern des Vaters.\nSetzt das Passwort des Servers.\n")
    rows = cli("translate", "in.txt", "--memory", "m.tsv", *PSEUDO, "--dry-run").stdout.splitlines()
    assert [row.split()[-2:] for row in rows[5:7]] == [["1", "5"], ["1", "4"]]


def test_a_dry_run_counts_and_calls_nothing(cli):
    Path("in.txt").write_text("Zeitplan löschen\nDer Tank ist leer!\nXylophon\nXylophon\n")
    with serving(shout) as server:
        result = cli(*remote(server), "--memory", "memory.tmx", "--dry-run")
    rows = {line[:10].strip(): line[10:].split() for line in result.stdout.splitlines()[:8]}
    assert (rows["100"], rows["85-94"], rows["no match"]) == (["1", "2"], ["1", "4"], ["1", "1"])
    assert rows["repeated"] == ["1", "1"] and "model calls" in result.stdout
    assert not server.calls and not Path("out.txt").exists()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["absent.txt"], "absent.txt"),
        (["in.txt", "--memory", "short"], "short.de"),
        (["in.txt", "--memory", "french.tsv"], "french.tsv"),
        (["in.txt", "--in-place"], "replace its source"),
        (["in.txt", "--memory", "memory.tmx", "--report", "memory.tmx"], "read by this run"),
        (["in.txt", "--trace", "in.txt"], "read by this run"),
        (["in.txt", "-o", "x", "--report", "x"], "written twice"),
        (["in.txt", "app.po"], "--output FOLDER"),
        (["app.po", "-o", "."], "--in-place"),
        (["in.txt", "-o", "in.txt/x"], "takes no new files"),
        (["app.po", "-o", "app.xlf"], "the output is PO"),
        (["app.po", "-o", "en.po", "--update"], "--in-place"),
        (["in.txt", "--trace", "-"], "written twice"),
        (["in.txt", "--template", "nope"], "labelled"),
        (["in.txt", "--patience", "0"], "--patience must be at least 1"),
        (["in.txt", "--method", "oracle"], "--references"),
    ],
)
def test_bad_input_gets_one_message(cli, arguments, message):
    Path("short.de").write_text("a\nb\n")
    Path("short.en").write_text("a\n")
    Path("french.tsv").write_text("de\tfr\nja\toui\n")
    result = cli("translate", *arguments, *PSEUDO)
    assert result.returncode == 2 and message in result.stderr
    assert len(result.stderr.splitlines()) == 1 and not result.stdout


def test_an_unknown_model_is_named(cli):
    result = cli("translate", "in.txt", "--from", "de", "--to", "en", "--model", "./no/such/model")
    assert result.returncode == 3 and "unknown model './no/such/model'" in result.stderr


def test_the_configuration_gives_defaults_and_has_no_unknown_keys(cli):
    Path("mutatis.toml").write_text(
        'from = "de"\nto = "en"\nmodel = "pseudo"\nmemory = "memory.tmx"'
    )
    Path("in.txt").write_text("Zeitplan löschen\n")
    assert cli("translate", "in.txt").stdout == "Delete schedule\n"
    assert cli("translate", "in.txt", "--no-reuse").stdout != "Delete schedule\n"
    Path("mutatis.toml").write_text('modle = "pseudo"')
    assert "did you mean 'model'" in cli("translate", "in.txt").stderr
    Path("mutatis.toml").write_text('[translate]\nmodel = "pseudo"')
    assert "there are no sections" in cli("translate", "in.txt").stderr


def test_the_configuration_may_name_the_home_folder(cli, monkeypatch, tmp_path):
    monkeypatch.setenv("HOME", str(tmp_path))
    Path("mutatis.toml").write_text('memory = ["~/memory.tmx"]', encoding="utf-16")
    Path("in.txt").write_text("Zeitplan löschen\n")
    assert cli("translate", "in.txt", *PSEUDO).stdout == "Delete schedule\n"


def test_one_failed_segment_leaves_an_empty_line(cli):
    def script(call):
        return error(400, "refused") if LINES[3] in str(call.body) else shout(call)

    with serving(script) as server:
        result = cli(*remote(server))
    assert result.returncode == 1 and "in.txt, line 4: not translated" in result.stderr
    assert Path("out.txt").read_text().splitlines() == [
        line.upper() * (line != LINES[3]) for line in LINES
    ]


@pytest.mark.parametrize("ending", ["quota", signal.SIGINT, signal.SIGKILL])
def test_a_rerun_pays_only_for_what_is_missing(cli, command, ending):
    reached, released = threading.Event(), threading.Event()

    def script(call):
        if LINES[7] in str(call.body) and not released.is_set():
            reached.set()
            if ending == "quota":
                return error(429, "You exceeded your current quota", code="insufficient_quota")
            released.wait(30)
        return shout(call) if "messages" in call.body else error(404, "no such route")

    with serving(script) as server:
        process = subprocess.Popen([*command, *remote(server)], stderr=subprocess.PIPE, text=True)
        assert reached.wait(30)
        if ending != "quota":
            process.send_signal(ending)
        assert "Traceback" not in process.communicate(timeout=30)[1]
        assert process.returncode == {"quota": 3, signal.SIGINT: 130, signal.SIGKILL: -9}[ending]
        assert not Path("out.txt").exists()
        released.set()
        server.calls.clear()
        assert cli(*remote(server)).returncode == 0
    assert len([call for call in server.calls if "messages" in call.body]) <= 6
    assert Path("out.txt").read_text().splitlines() == [line.upper() for line in LINES]


@pytest.mark.skipif(not Path("/dev/full").exists(), reason="needs /dev/full")
def test_a_full_disk_is_named(cli):
    result = cli("translate", "in.txt", *PSEUDO, "-o", "/dev/full")
    assert result.returncode == 2 and "No space left" in result.stderr


def test_a_damaged_store_says_what_to_do(cli):
    Path(os.environ["MUTATIS_CACHE"], "answers-1.db").write_text("not a database " * 20)
    with serving(shout) as server:
        result = cli(*remote(server))
    assert result.returncode == 2 and "delete that file" in result.stderr


def test_the_light_commands_never_import_torch():
    with serving(shout) as server:
        memory = ["--memory", "memory.tmx"]
        commands = [
            ["--help"],
            ["match", "in.txt", *memory, *PSEUDO[:4]],
            ["check", "app.po"],
            ["evaluate", "in.txt", "--references", "in.txt"],
            [*remote(server), *memory],
        ]
        program = (
            "import sys; from mutatis.cli.main import run;"
            f"assert not any([run(command) for command in {commands}]);"
            "assert not {'torch', 'transformers', 'sklearn'} & set(sys.modules)"
        )
        result = subprocess.run([sys.executable, "-c", program], capture_output=True, text=True)
    assert result.returncode == 0, result.stderr
