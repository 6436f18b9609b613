import random

import pytest
from sacrebleu import BLEU, CHRF
from sacrebleu.significance import PairedTest
from scipy import stats

from mutatis.evaluation.metrics import corpus_scores
from mutatis.evaluation.significance import length_test, paired_bootstrap, paired_t_test, resample

WORDS = ["open", "close", "the", "file", "folder", "printer", "now", "never", "a", "page"]
REFERENCES = [" ".join(random.Random(n).choices(WORDS, k=4 + n % 9)) for n in range(81)]


def system(seed, noise):
    draw = random.Random(seed)
    return [
        " ".join("thing" if draw.random() < noise else word for word in reference.split())
        for reference in REFERENCES
    ]


def test_the_bootstrap_equals_sacrebleus(monkeypatch):
    monkeypatch.delenv("SACREBLEU_SEED", raising=False)
    systems = [("baseline", system(1, 0.22)), ("system", system(2, 0.2))]
    metrics = {"bleu": BLEU(), "chrf": CHRF()}
    _, results = PairedTest(systems, metrics, [REFERENCES], test_type="bs", n_samples=1000)()
    ours = paired_bootstrap(*(corpus_scores(texts, REFERENCES) for _, texts in systems))
    assert 0.01 < ours.bleu < 0.9
    assert ours == pytest.approx((results["BLEU"][1].p_value, results["chrF2"][1].p_value))
    low, high = resample(corpus_scores(systems[1][1], REFERENCES)).bleu_interval
    assert (high - low) / 2 == pytest.approx(results["BLEU"][1].ci, abs=0.05)


def test_a_system_does_not_differ_from_itself():
    scores = corpus_scores(system(1, 0.2), REFERENCES)
    assert paired_bootstrap(scores, scores) == (1, 1)
    assert paired_t_test(scores.sentence_bleus(), scores.sentence_bleus()) == 1


@pytest.mark.parametrize("noise", [0.2, 0.6])
def test_the_t_test_equals_scipys(noise):
    first = corpus_scores(system(1, 0.2), REFERENCES).sentence_bleus()
    second = corpus_scores(system(2, noise), REFERENCES).sentence_bleus()
    assert paired_t_test(first, second) == pytest.approx(stats.ttest_rel(first, second).pvalue)


def test_one_segment_shows_nothing():
    assert paired_t_test([10.0], [90.0]) == 1


def test_the_length_test_notices_overgeneration():
    assert length_test(corpus_scores(system(1, 0.5), REFERENCES)) == (0, 1)
    wordy = length_test(corpus_scores([f"{text} {text}" for text in REFERENCES], REFERENCES))
    assert wordy.distance == pytest.approx(6 / 9)
    assert wordy.p < 0.001
