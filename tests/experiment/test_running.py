import json

import pytest
from filelock import FileLock

BM25 = '[[system]]\nname = "BM25"\nmethod = "bm25"\nexamples = [1, 4]\n'
ORACLE = '[[system]]\nname = "Oracle"\nmethod = "oracle"\nexamples = 6\npatience = [1, 6]\n'


def runs(result):
    lines = [line.split(": ") for line in result.stderr.splitlines()]
    return [parts[1] for parts in lines if parts[0] == "Toy"]


def test_the_model_is_loaded_once_and_a_second_run_does_nothing(experiment, model):
    first = experiment(BM25 + ORACLE)
    assert (first.returncode, model.loads, len(first.rows)) == (0, 1, 4)
    assert float(first.rows["BM25, k = 4"]["bleu"]) > float(first.rows["BM25, k = 1"]["bleu"])
    second = experiment(BM25 + ORACLE)
    assert (model.loads, runs(second), second.rows) == (1, [], first.rows)


def test_only_what_changed_is_run_again(experiment, model, home):
    (home / "prompt").write_text("German: {{ text }}\nEnglish:")
    own = '[[system]]\nname = "Own"\nmethod = "zero-shot"\ntemplate = "prompt"\n'
    random = '[[system]]\nname = "Random"\nmethod = "random"\n'
    experiment(BM25 + own + random)
    systems = BM25.replace("4", "3") + own + random
    assert runs(experiment(systems)) == ["BM25, k = 3"]
    (home / "prompt").write_text("Deutsch: {{ text }}\nEnglish:")
    assert runs(experiment(systems)) == ["Own"]
    for name, count in {"dev.en": 1, "test.en": 4, "memory.en": 4}.items():
        (home / name).write_text((home / name).read_text().replace("was", "got"))
        assert len(runs(experiment(systems))) == count
    next(home.glob("out/runs/*/own-*.json")).write_text('{"format": 1, "fingerp')
    assert runs(experiment(systems)) == ["Own"]


def test_a_timed_row_asks_the_model_for_everything(experiment, model, home):
    for language in ("de", "en"):  # exact matches, which a translator would reuse
        (home / f"memory.{language}").write_bytes((home / f"test.{language}").read_bytes())
    twins = "".join(f'[[system]]\nname = "{name}"\nmethod = "bm25"\n' for name in "AB")
    rows = experiment(twins).rows
    assert model.calls == 2 * (15 + 1)  # and one to warm up
    assert float(rows["B"]["seconds"]) > 0


def test_a_replay_equals_the_real_run_costs_nothing_and_shows_no_time(experiment, model):
    experiment(BM25 + ORACLE, "--only", "Oracle, patience 6")
    calls = model.calls
    top = 'replay = ["Oracle, patience 1", "BM25, k = 1"]\n'
    replayed = experiment(BM25 + ORACLE, "--only", "O*", "--only", "*k = 1", top=top).rows
    assert model.calls == calls
    real = experiment(BM25 + ORACLE).rows
    for name in ("Oracle, patience 1", "BM25, k = 1"):
        assert replayed[name]["bleu"] == real[name]["bleu"]
        assert (replayed[name]["seconds"], replayed[name]["replayed"]) == ("", "True")
        assert float(real[name]["seconds"]) > 0


def test_rows_share_their_sample_and_only_the_oracle_gets_references(experiment, model, home):
    rows = experiment("sample = 6\n" + BM25 + ORACLE).rows
    assert {row["segments"] for row in rows.values()} == {"6"}
    for path in home.glob("out/runs/*/*.json"):
        settings = json.loads(path.read_text())["settings"]
        assert bool(settings["references"]) == (settings["method"] == "oracle")


def test_rows_that_were_not_run_say_so(experiment, model):
    result = experiment(BM25, "--minutes", "0")
    assert (model.loads, result.stdout.count("not run")) == (0, 2)


def test_a_second_experiment_in_the_same_folder_is_refused(experiment, model, home):
    (home / "out").mkdir()
    with FileLock(home / "out/.lock"):
        assert "another experiment" in experiment(BM25).stderr


@pytest.mark.parametrize(
    ("sections", "options", "message"),
    [
        (BM25 + "exmples = 2", [], "toy.toml, system 1 exmples: unknown key"),
        (BM25 + 'references = "test.en"', [], "references: unknown key"),
        (BM25 + "patience = 0", [], "system 1 patience: Input should be greater than 0"),
        (BM25.replace('"bm25"', '"bm52"'), [], "method: Input should be 'auto'"),
        (BM25 + BM25, [], "the name 'BM25, k = 1' is used twice"),
        (BM25 + 'estimator = "{qe}"', [], "uses {qe}, which is no earlier step"),
        (BM25 + "memory-size = 41", [], "memory-size is 41, of only 40 pairs"),
        (BM25 + 'template = "chatt"', [], "template 'chatt' is not a file"),
        (BM25 + "method =", [], "toy.toml: Invalid value"),
        ("", [], "system: Field required"),
        (BM25, ["--only", "Mode*"], "no system is called 'Mode*'"),
        (BM25, ["--trained", "qe=."], "no training step 'qe'"),
    ],
)
def test_a_mistake_is_named_before_anything_runs(experiment, model, sections, options, message):
    result = experiment(sections, *options)
    assert (result.returncode, model.loads) == (2, 0)
    assert message in result.stderr
