"""Against the real unbabel-comet, which lives in an environment of its own."""

import json
import subprocess
from pathlib import Path
from statistics import fmean

import pytest

from mutatis.errors import InputError
from mutatis.evaluation.comet import find_comet

TEXTS = {
    "source": ["Datei öffnen", "Ordner\u2028löschen", "Drucker"],
    "reference": ["Open the file", "Delete the folder", "Printer"],
    "first": ["Open file", "Remove\rit", ""],
    "second": ["Open file", "Delete the folder", "zzz"],
}


@pytest.fixture
def arguments(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    monkeypatch.setenv("HF_HUB_OFFLINE", "1")
    for name, lines in TEXTS.items():
        Path(name).write_bytes("".join(line + "\n" for line in lines).encode())
    return ["evaluate", "first", "second", "-r", "reference", "--sources", "source", "--json"]


def test_scores_equal_those_of_comets_own_model(cli, arguments, tmp_path):
    program = find_comet()
    if program is None:
        pytest.skip("comet-score is neither on PATH nor named in MUTATIS_COMET")
    samples = [
        {"src": source, "mt": text, "ref": reference}
        for system in ("first", "second")
        for source, text, reference in zip(
            TEXTS["source"], TEXTS[system], TEXTS["reference"], strict=True
        )
    ]
    python = Path(program).resolve().with_name("python")
    script = Path(__file__).with_name("tiny_comet.py")
    subprocess.run([python, script, tmp_path, json.dumps(samples)], check=True)
    expected = json.loads(Path("expected.json").read_text())

    run = cli(*arguments, "--comet", "checkpoints/model.ckpt")
    assert run.returncode == 0, run.stderr
    first, second = map(json.loads, run.stdout.splitlines())
    assert abs(first["comet"] - second["comet"]) > 0.05
    # comet-score computes in half precision.
    assert first["comet"] == pytest.approx(fmean(expected[:3]), abs=0.01)
    assert second["comet"] == pytest.approx(fmean(expected[3:]), abs=0.01)
    assert 0 < second["comet_t_test_p"] < 1


def test_a_failing_comet_costs_no_other_score(cli, arguments, tmp_path, monkeypatch):
    program = tmp_path / "failing"
    program.write_text("#!/bin/sh\necho Traceback >&2\necho MemoryError >&2\nexit 1\n")
    program.chmod(0o755)
    monkeypatch.setenv("MUTATIS_COMET", str(program))
    run = cli(*arguments)
    result = json.loads(run.stdout.splitlines()[0])
    assert (run.returncode, result["comet"]) == (3, None)
    assert result["chrf"] > 0
    assert run.stderr.endswith("MemoryError\n")


def test_a_named_program_must_exist(monkeypatch, tmp_path):
    monkeypatch.setenv("MUTATIS_COMET", str(tmp_path / "absent"))
    with pytest.raises(InputError, match="not a program"):
        find_comet()
