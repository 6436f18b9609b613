import json
import random

import pytest
import tiny_models
import torch
import transformers
from hypothesis import given
from hypothesis import strategies as st

from mutatis.cli.main import run
from mutatis.evaluation.metrics import sentence_bleu
from mutatis.quality.estimator import Case
from mutatis.quality.neural import NeuralEstimator
from mutatis.quality.scale import Scale
from mutatis.training.labels import read_labelled
from mutatis.types import Candidate

GERMAN = ["Datei", "Ordner", "Drucker", "Größe", "kann", "nicht"]
ENGLISH = ["file", "folder", "printer", "size"]
QUICK = ["--learning-rate", "0.003", "--batch-tokens", "200", "--epochs", "6"]


def write_table(path, seed, count):
    """A translation is as good as the share of its words that are English."""
    chance, lines = random.Random(seed), ["original\ttranslation\tz_mean"]
    for _ in range(count):
        good = chance.randint(0, 4)
        words = chance.choices(ENGLISH, k=good) + chance.choices(GERMAN, k=4 - good)
        lines.append(f"{' '.join(chance.choices(GERMAN, k=4))}\t{' '.join(words)}\t{25 * good}")
    path.write_text("\n".join(lines), "utf-8")
    return str(path)


@pytest.fixture(scope="module")
def base(tmp_path_factory):
    return tiny_models.xlm_roberta(tmp_path_factory.mktemp("base"))


@pytest.fixture(scope="module")
def trained(tmp_path_factory, base):
    folder = tmp_path_factory.mktemp("trained")
    labels = write_table(folder / "train.tsv", 0, 400)
    assert run(["qe", "train", labels, "--base", base, "-o", str(folder / "qe"), *QUICK]) == 0
    return folder / "qe"


@pytest.fixture(scope="module")
def estimator(trained):
    return NeuralEstimator(str(trained), "fp32")


def test_the_estimator_learns(cli, trained, tmp_path):
    unseen = write_table(tmp_path / "test.tsv", 1, 60)
    result = json.loads(cli("qe", "score", unseen, "--estimator", trained, "--json").stdout)
    assert result["pearson"] > 0.9 and result["spearman"] > 0.8
    assert min(result["estimates"]) < 15 and max(result["estimates"]) > 85
    record = json.loads((trained / "training.json").read_text())
    assert record["result"]["score"] > 0.9 and record["cost"]["seconds"] > 0
    assert {file.suffix for file in trained.iterdir()} == {".json", ".safetensors"}


def test_a_second_stage_starts_from_the_first(cli, trained, tmp_path):
    labels = write_table(tmp_path / "domain.tsv", 2, 200)
    cli("qe", "train", labels, "--base", trained, "-o", tmp_path / "qe", "--epochs", "0.2")
    result = json.loads((tmp_path / "qe" / "training.json").read_text())["result"]
    assert result["score_before"] > 0.9


def test_plain_files_get_an_estimate_a_line(cli, trained, tmp_path):
    (tmp_path / "de").write_text("Datei kann nicht Ordner\n" * 2 + "\n")
    (tmp_path / "en").write_text("file size file folder\nDatei kann nicht kann\n\n")
    options = ["--sources", tmp_path / "de", "--estimator", trained]
    good, bad, _ = map(float, cli("qe", "score", tmp_path / "en", *options).stdout.split())
    assert good > bad + 50
    assert cli("qe", "score", tmp_path / "en", *options, "-o", tmp_path / "de").returncode == 2


def test_the_end_of_a_long_text_counts(estimator):
    start = "file " * 700
    good, bad = estimator.predict(["Datei"] * 2, [start + "file " * 700, start + "kann " * 700])
    assert good > bad + 10


@given(st.lists(st.sampled_from(GERMAN + ENGLISH), max_size=8).map(" ".join))
def test_a_score_stays_the_same_beside_later_candidates(estimator, text):
    first, later = Candidate(text, "step-1"), Candidate("file " * 30, "step-2")
    [[alone]] = estimator.score([Case("Datei", (), [first])])
    [[beside, _], []] = estimator.score([Case("Datei", (), [first, later]), Case("", (), [])])
    assert 0 <= alone == beside <= 100


@given(st.floats(-500, 500))
def test_other_scales_keep_their_order_and_never_reach_100(output):
    for scale in Scale(), Scale.of([-2.0, 0.1, 1.3]), Scale.of([0.0, 0.5, 1.0]):
        assert 0 < scale.score(output) < scale.score(output + 0.01) < 100


def test_any_one_output_cross_encoder_is_an_estimator(cli, base, tmp_path):
    table = write_table(tmp_path / "test.tsv", 1, 5)
    for outputs, status in (1, 0), (3, 2):
        kind, folder = transformers.AutoModelForSequenceClassification, tmp_path / str(outputs)
        torch.manual_seed(0)
        kind.from_pretrained(base, num_labels=outputs).save_pretrained(folder)
        transformers.AutoTokenizer.from_pretrained(base).save_pretrained(folder)
        assert cli("qe", "score", table, "--estimator", folder).returncode == status
    assert "not a trained cross-encoder" in cli("qe", "score", table, "--estimator", base).stderr


def test_it_steers_the_search(trained):
    from mutatis import Translator

    settings = {"model": "pseudo", "method": "qe-bm25", "estimator": str(trained)}
    with Translator(source="de", target="en", **settings) as translator:
        [result] = translator.translate(["Datei"])
        assert [[result.score]] == translator.estimator.score(
            [Case("Datei", (), result.candidates)]
        )
        assert isinstance(translator.estimator, NeuralEstimator)


def test_labels_are_the_bleu_of_translations_that_never_saw_their_pair(cli, tmp_path):
    (tmp_path / "m.de").write_text("".join(f"Die Datei {n} fehlt\n" for n in range(9)))
    (tmp_path / "m.en").write_text("".join(f"File {n} is missing\n" for n in range(9)))
    output = tmp_path / "labels.jsonl"
    options = ["--memory", tmp_path / "m", "--from", "de", "--to", "en", "--model", "pseudo"]
    assert cli("qe", "label", *options, "--sample", 5, "-o", output).returncode == 0
    about, *rows = map(json.loads, output.read_text("utf-8").splitlines())
    assert about["model"] == "pseudo" and len(rows) == len(read_labelled(output)) == 5
    for row in rows:
        bleu = sentence_bleu(row["translation"], row["reference"], "en")
        assert 0 < row["label"] == round(bleu, 2) < 100
    refused = cli("qe", "label", *options, "-o", tmp_path / "m.en")
    assert refused.returncode == 2 and "File 0" in (tmp_path / "m.en").read_text()


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        (["--minutes", "0"], "--minutes must be above 0"),
        (["--epochs", "0"], "--epochs must be"),
        (["--freeze", "1"], "--freeze must be"),
        (["--label", "hter"], "row 2: it has no 'hter'"),
    ],
)
def test_bad_options_leave_nothing_behind(cli, base, tmp_path, arguments, message):
    labels = write_table(tmp_path / "train.tsv", 0, 30)
    result = cli("qe", "train", labels, "--base", base, "-o", tmp_path / "qe", *arguments)
    assert result.returncode == 2 and message in result.stderr
    assert not (tmp_path / "qe").exists()
