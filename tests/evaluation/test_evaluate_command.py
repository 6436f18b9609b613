import json
import subprocess
import sys

import pytest
import sacrebleu

REFERENCES = ["The file cannot be opened.", "", "Change the size of the café's window."]
HYPOTHESES = ["The file cannot be read.", "", "Change the size of the café's page."]


@pytest.fixture
def files(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    for name, lines in {"reference": REFERENCES, "system": HYPOTHESES}.items():
        (tmp_path / name).write_text("\n".join(lines) + "\n", "utf-8")
    return tmp_path


def test_json_has_a_line_for_each_system_tested_against_the_first(cli, files):
    run = cli("evaluate", "system", "reference", "--references", "reference", "--json", "--lengths")
    first, second = map(json.loads, run.stdout.splitlines())
    assert first["bleu"] == pytest.approx(sacrebleu.corpus_bleu(HYPOTHESES, [REFERENCES]).score)
    assert first["chrf"] == pytest.approx(sacrebleu.corpus_chrf(HYPOTHESES, [REFERENCES]).score)
    assert "bleu_bootstrap_p" not in first
    assert (second["bleu"], second["chrf"], second["length_ks"]) == (100, 100, 0)
    assert 0 < second["bleu_t_test_p"] < 1


@pytest.mark.parametrize("encoding", ["utf-8-sig", "utf-16"])
def test_a_file_saved_on_windows_scores_the_same(cli, files, encoding):
    (files / "saved").write_bytes("\r\n".join([*REFERENCES, "", " "]).encode(encoding))
    assert json.loads(cli("evaluate", "saved", "-r", "reference", "--json").stdout)["chrf"] == 100


def test_chinese_is_recognized_without_a_language(cli, files):
    (files / "reference").write_text("无法打开这个文件。\n", "utf-8")
    (files / "system").write_text("无法打开这个目录。\n", "utf-8")
    result = json.loads(cli("evaluate", "system", "-r", "reference", "--json").stdout)
    assert "tok:zh" in result["bleu_signature"]
    assert result["bleu"] > 50


def test_missing_comet_is_named_and_has_no_number(cli, files, monkeypatch):
    monkeypatch.delenv("MUTATIS_COMET", raising=False)
    monkeypatch.setenv("PATH", str(files))
    arguments = ["evaluate", "system", "-r", "reference", "--sources", "reference"]
    run = cli(*arguments)
    assert run.returncode == 0
    assert run.stdout.splitlines()[1].endswith("missing")
    assert "COMET is not installed" in run.stdout
    assert json.loads(cli(*arguments, "--json").stdout)["comet"] is None


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["short", "-r", "reference"], "reference has 3 lines, but short has 1"),
        (["system", "-r", "reference", "--sources", "short"], "but short has 1"),
        (["absent", "-r", "reference"], "absent"),
        (["empty", "-r", "empty"], "empty: there are no references"),
        (["system", "-r", "reference", "--to", "qqqq1"], "unknown language"),
    ],
)
def test_bad_input_gets_one_message(cli, files, arguments, message):
    (files / "short").write_text("One line\n")
    (files / "empty").touch()
    run = cli("evaluate", *arguments)
    assert (run.returncode, run.stdout) == (2, "")
    assert message in run.stderr


def test_it_reads_standard_input_and_imports_nothing_heavy(files):
    command = [sys.executable, "-X", "importtime", "-m", "mutatis", "evaluate", "-", "-r", "system"]
    run = subprocess.run(command, input=(files / "system").read_bytes(), capture_output=True)
    assert b"100.00" in run.stdout
    imported = {line.rpartition(b"|")[2].strip() for line in run.stderr.splitlines()}
    assert not imported & {b"torch", b"transformers", b"scipy", b"pandas"}
