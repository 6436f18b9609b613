import numpy as np
import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutatis.alignment import align
from mutatis.errors import InputError
from mutatis.guidance.evidence import FEATURES, gather_evidence
from mutatis.guidance.files import FILE, find_guide
from mutatis.guidance.network import load_guide, save_guide
from mutatis.guidance.steering import Steering
from mutatis.memory import Memory
from mutatis.retrieval.covering import complementary, covering_matches
from mutatis.training.guide import fit_guide, loss, make_lesson
from mutatis.types import Match, Pair

CPU, END, VOCABULARY = torch.device("cpu"), 0, 200
PAIRS = [
    Pair("Einzug verringern", "Decrease indent"),
    Pair("Schrift verringern", "Decrease font"),
    Pair("Schrift vergrößern", "Increase font"),
    Pair("Abstand vergrößern", "Increase spacing"),
    Pair("Einzug links", "Left indent"),
    Pair("Zahlen", "Numbers"),
    Pair("Basis", "Base"),
]
NUMBERS = {}
SHIPPED = load_guide(find_guide("seq2seq"))


def encode(texts):
    return [
        [NUMBERS.setdefault(word, len(NUMBERS) % 199 + 1) for word in text.split()]
        for text in texts
    ]


def matches_for(text):
    retriever = Memory.from_pairs(PAIRS, "de", "en").retriever("auto")
    return covering_matches(text, lambda query, k: retriever.search([query], k)[0])


def evidence_for(text):
    return gather_evidence(text, matches_for(text), encode, END)


def test_alignment_finds_the_word_that_the_source_does_not_say():
    sides = [
        [text.split() for text in side]
        for side in zip(*((p.source, p.target) for p in PAIRS), strict=True)
    ]
    alignment = align(["Einzug", "vergrößern"], *sides)
    first = {word: alignment.support[0, alignment.columns[word]] for word in ("Decrease", "indent")}
    assert first["Decrease"] < 0.1 and first["indent"] > 0.9


def test_an_unknown_compound_is_covered_by_its_parts():
    assert {match.target for match in matches_for("Zahlenbasis")} == {"Numbers", "Base"}


def test_further_examples_hold_the_words_that_the_closest_lacks():
    first, second = complementary("Einzug vergrößern", matches_for("Einzug vergrößern"), 4)
    assert "Einzug" in first.source + second.source and "vergrößern" in first.source + second.source


def test_the_shipped_guide_turns_the_model_from_a_near_matchs_wrong_word():
    ((wrong, right),) = encode(["Decrease Increase"])
    logits = torch.zeros(1, VOCABULARY)
    logits[0, wrong], logits[0, right] = 9.0, 8.5
    steering = Steering(SHIPPED, [evidence_for("Einzug vergrößern")], CPU)
    with torch.no_grad():
        assert steering.steer(logits.log_softmax(1)).argmax() == right


TEXTS = st.text("ab 語.%1", max_size=12)


@given(TEXTS, st.lists(st.tuples(TEXTS, TEXTS), max_size=4))
def test_a_row_is_steered_the_same_alone_and_beside_others(source, pairs):
    own = gather_evidence(source, [Match(*pair, 50.0) for pair in pairs], encode, END)
    assert own.features.shape[1] == FEATURES and np.isfinite(own.features).all()
    guide, logprobs = SHIPPED, torch.linspace(0, 5, VOCABULARY).log_softmax(0)
    results = []
    with torch.no_grad():
        for batch in ([own], [evidence_for("Einzug vergrößern"), own]):
            steering = Steering(guide, batch, CPU)
            steering.advance([len(batch) - 1], [int(own.vocabulary[-1])])
            results.append(steering.steer(logprobs[None].clone()))
    assert torch.allclose(*results, atol=1e-3) and results[0].exp().sum() == pytest.approx(1)


def test_a_new_guide_learns_and_survives_saving(tmp_path):
    def lesson(source, target):
        answer = [*encode([target])[0], END]
        ignorant = torch.zeros(len(answer), VOCABULARY).log_softmax(1)
        return make_lesson(evidence_for(source), answer, ignorant)

    taught = [lesson("Einzug vergrößern", "Increase indent"), lesson("Schrift links", "Left font")]
    unseen = lesson("Abstand verringern", "Decrease spacing")
    guide = fit_guide(taught * 4, epochs=20)
    assert loss(guide, unseen) < -unseen.right.sum() / 2
    save_guide(guide, tmp_path / FILE)
    assert loss(load_guide(find_guide("causal", str(tmp_path))), unseen) == loss(guide, unseen)
    (tmp_path / FILE).write_bytes(b"damaged")
    with pytest.raises(InputError, match="damaged"):
        load_guide(find_guide("causal", str(tmp_path)))
