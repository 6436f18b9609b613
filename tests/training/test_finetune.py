import json
import random
from contextlib import suppress
from dataclasses import replace
from itertools import count, permutations

import pytest
import tiny_models
from safetensors.torch import load_file

from mutatis import Translator
from mutatis.backends.pretrained import Tuning, tuning
from mutatis.memory import Memory
from mutatis.prompts import load_template
from mutatis.training import loop
from mutatis.training.batches import Sample
from mutatis.training.lessons import Lessons, split_pairs
from mutatis.types import Pair

WORDS = {"Datei": "file", "Ordner": "folder", "Drucker": "printer", "Größe": "size"}
WORDS |= {"nicht": "cannot", "werden": "be"}
PAIRS = [Pair(" ".join(words), " ".join(map(WORDS.get, words))) for words in permutations(WORDS, 3)]


@pytest.fixture
def finetune(cli, tmp_path):
    (tmp_path / "m.de").write_text("".join(pair.source + "\n" for pair in PAIRS), "utf-8")
    (tmp_path / "m.en").write_text("".join(pair.target + "\n" for pair in PAIRS), "utf-8")

    def call(model, *options, output=tmp_path / "tuned"):
        memory = ["--memory", tmp_path / "m", "--from", "de", "--to", "en"]
        result = cli("finetune", *memory, "--model", model, "-o", output, *options)
        record = output / "training.json"
        return result, json.loads(record.read_text()).get("result") if record.exists() else None

    return call


@pytest.mark.parametrize("family", [tiny_models.mbart50, tiny_models.xglm])
def test_a_model_learns_to_translate_pairs_it_never_saw(finetune, tmp_path, family):
    base = family(tmp_path / "base", d_model=64, init_std=0.1, scale_embedding=False)
    options = ["--epochs", 50, "--learning-rate", 0.003, "--batch-tokens", 240, "--no-lora"]
    result, record = finetune(base, *options)
    assert result.returncode == 0 and "Use it with --model" in result.stdout
    assert record["base_chrf"] < 30 and record["chrf"] > 80


@pytest.mark.parametrize(
    ("family", "template"),
    [
        (tiny_models.t5, "instruction"),
        (tiny_models.mbart50, "labelled"),
        (tiny_models.xglm, "paper-qe"),
        (tiny_models.qwen3, "chat"),
    ],
)
def test_each_kind_of_model_learns_with_examples(finetune, tmp_path, family, template):
    base = family(tmp_path / "base")
    result, record = finetune(base, "--examples", 2, "--epochs", 2, "--learning-rate", 0.01)
    assert record["score"] > record["score_before"] + 0.3, result.stderr
    tuned = tmp_path / "tuned"
    assert tuning(str(tuned)) == Tuning(template, 2, "de", "en")
    before, after = (load_file(f"{folder}/model.safetensors") for folder in (base, tuned))
    assert before.keys() == after.keys()  # adapters are merged in
    assert any((before[name] - after[name]).abs().max() > 0.01 for name in before)


@pytest.mark.parametrize(
    ("family", "lora"), [(tiny_models.t5, "--lora"), (tiny_models.marian, "--no-lora")]
)
def test_the_same_command_resumes_to_the_same_model(finetune, tmp_path, monkeypatch, family, lora):
    base, options = family(tmp_path / "base"), [lora, "--epochs", 1, "--batch-tokens", 400]
    options += ["--examples", 1, "--dropout"]
    _, whole = finetune(base, *options, output=tmp_path / "whole")
    calls, rate_factor = count(), loop.rate_factor

    def interrupting(progress):
        if next(calls) == 3:
            raise KeyboardInterrupt
        return rate_factor(progress)

    monkeypatch.setattr(loop, "rate_factor", interrupting)
    with suppress(SystemExit):
        finetune(base, *options)
    result, resumed = finetune(base, *options)
    assert "Resuming after step 3" in result.stderr
    assert resumed == whole | {"resumed": True}


def test_a_model_that_is_no_better_is_not_offered(finetune, tmp_path):
    base = tiny_models.t5(tmp_path / "base")
    result, _ = finetune(base, "--epochs", 0.1, "--learning-rate", 1e-12)
    assert result.returncode == 1
    assert "keep using" in result.stdout and "Use it" not in result.stdout


def test_a_template_file_moves_with_the_model(finetune, tmp_path):
    template = tmp_path / "mine.jinja"
    template.write_text("English for {{ text }}")
    finetune(tiny_models.t5(tmp_path / "base"), "--epochs", 0.1, "--template", template)
    template.unlink()
    moved = (tmp_path / "tuned").rename(tmp_path / "moved")
    with Translator(model=str(moved), source="de", target="en", precision="bf16") as translator:
        assert translator.info.template == str(moved / "template.jinja")


def test_the_base_model_is_never_overwritten(finetune, tmp_path):
    base = tiny_models.t5(tmp_path / "base")
    result, record = finetune(base, output=tmp_path / "base")
    assert result.returncode == 2 and "did not make it" in result.stderr and record is None


def lessons(pairs, taught, examples, held=(), limit=1000):
    """The prompts and answers that the taught pairs give."""
    made = []

    def encode(prompt, answer):
        if len(prompt) > limit:
            return None
        made.append((prompt, answer))
        return Sample({})

    memory, template = Memory.from_pairs(pairs, "de", "en"), load_template("labelled")
    Lessons(memory, held, template, examples, str.isprintable, encode).samples(
        taught, random.Random(0)
    )
    return made


def test_no_prompt_shows_its_own_answer_or_a_held_out_pair():
    pair, held = Pair("Datei neu laden", "Reload file"), Pair("Datei neu lesen", "Reread file")
    twins = [Pair("datei NEU laden!", "Load again"), Pair("Datei neu holen", "reload file.")]
    made = lessons([pair, held, *twins, *PAIRS], [pair] * 60, 3, [held])
    assert {prompt.count("German:") - 1 for prompt, _ in made} == {0, 1, 2, 3}
    assert not any(text in p for p, _ in made for text in ("eload", "Load again", "Reread"))


def test_prompts_are_those_of_translation(tmp_path):
    pair = Pair("&Datei {name} <b>öffnen</b> ", "&Open <b>file</b> {name} ")
    pairs = [pair, Pair("Ordner {path} <b>öffnen</b>", "Open <b>folder</b> {path}")]
    with Translator(model="pseudo", source="de", target="en") as pseudo:
        backend, asked = pseudo.backend, []
        submit = backend.submit
        backend.submit = lambda requests: asked.extend(requests) or submit(requests)
        backend.can_encode = str.isprintable
        settings = replace(pseudo.settings, method="bm25", retriever="auto", template="labelled")
        memory = Memory.from_pairs(pairs, "de", "en")
        Translator.from_settings(settings, backend, memory).translate_held_out([pair])
    assert (asked[0].prompt, " Open [2] file [3] [1]") in lessons(pairs, [pair] * 9, 1)


def test_broken_and_overlong_pairs_are_left_out_whole():
    broken, long = Pair("Datei {name} fehlt", "File is missing"), Pair("Datei " * 9, "file " * 9)
    made = lessons(PAIRS, [broken, long, PAIRS[0]], 2, limit=45)
    assert made == [(f"German: {PAIRS[0].source}\nEnglish:", " " + PAIRS[0].target)]


def test_development_pairs_and_their_duplicates_are_not_trained_on():
    dev = [Pair(PAIRS[0].source.upper(), "other"), Pair("andere", PAIRS[1].target + ".")]
    pairs, held = split_pairs(Memory.from_pairs(PAIRS * 2, "de", "en"), dev)
    assert (pairs, held) == (PAIRS[2:], dev)
