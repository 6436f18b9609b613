from itertools import pairwise
from typing import get_args

import pytest
from fakes import PAIRS, translator_for

from mutatis import InputError, Settings
from mutatis.settings import Method

NEW = "Die Datei ist voll."


def by_examples(request):
    return f"answer with {request.prompt.count('German') - 1} examples"


@pytest.mark.parametrize("method", set(get_args(Method)) - {"oracle"})
def test_no_method_but_the_oracle_can_be_given_references(method, tmp_path):
    with pytest.raises(InputError, match="no other method may see them"):
        Settings(method=method, references=tmp_path / "references", dev=tmp_path)


def test_the_oracle_picks_by_each_lines_reference_and_never_shows_it(tmp_path):
    path = tmp_path / "references"
    path.write_text("answer with 3 examples\nanswer with 2 examples\n")
    translator = translator_for(by_examples, method="oracle", references=path)
    results = translator.translate([NEW, NEW])
    assert [(len(r.examples), r.score, r.stop) for r in results] == [
        (3, 100, "perfect"),
        (2, 100, "perfect"),
    ]
    assert not any("answer with" in request.prompt for request in translator.backend.requests)
    with pytest.raises(InputError, match="2 lines for 1 segments"):
        translator.translate([NEW])


def test_the_oracle_holds_each_part_against_its_own_share_of_the_reference(tmp_path):
    first, second = "The file is full now.", "And the printer has been off."
    (tmp_path / "references").write_text(f"{first} {second}\n")

    def answer(request):
        own = first if "Datei" in request.source else second
        return own if request.prompt.count("German") == 3 else f"{first} {second}"

    translator = translator_for(answer, method="oracle", references=tmp_path / "references")
    (result,) = translator.translate([f"{NEW}\n\nDer Drucker war aus."])
    assert (result.text, result.score) == (f"{first}\n\n{second}", 100)


@pytest.mark.parametrize("method", ["bm25", "r-bm25", "tfidf", "random"])
def test_a_fixed_method_makes_one_call_with_its_examples(method):
    translator = translator_for(by_examples, method=method, examples=2)
    (result,) = translator.translate([NEW])
    assert (result.text, translator.usage.calls) == ("answer with 2 examples", 1)


def test_each_step_extends_the_prompt_before():
    translator = translator_for(by_examples, method="qe-bm25", patience=16)
    (result,) = translator.translate([NEW])
    prompts = [request.prompt.rpartition("German:")[0] for request in translator.backend.requests]
    assert len(result.candidates) == len(prompts) > 3
    assert all(later.startswith(earlier) for earlier, later in pairwise(prompts))


def test_task_level_keeps_the_draw_that_does_best_on_the_development_pairs(tmp_path):
    (tmp_path / "dev.tsv").write_text("de\ten\nEr druckt nicht mehr.\tIt prints no more.\n")

    def answer(request):
        return "It prints no more." if "Drucker" in request.prompt else "No idea."

    translator = translator_for(answer, method="task-level", examples=1, dev=tmp_path / "dev.tsv")
    (result,) = translator.translate([NEW])
    assert [match.source for match in result.examples] == [PAIRS[4].source]


def test_a_random_draw_depends_on_the_seed_and_not_on_the_order():
    texts = [f"Satz Nummer {n}" for n in range(6)]

    def draws(texts, seed):
        translator = translator_for(by_examples, method="random", examples=2, seed=seed)
        return {result.source: result.examples for result in translator.translate(texts)}

    assert draws(texts, 1) == draws(texts[::-1], 1) != draws(texts, 2)
