import json
import random
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scripted_server import answer, error, serving

from mutatis import InputError, Translator
from mutatis.quality.estimator import Case
from mutatis.quality.features import case_features
from mutatis.quality.trees import FILE, TreeEstimator
from mutatis.training.pools import Pool
from mutatis.training.trees import fit_trees, label
from mutatis.types import Candidate, Match

GENERAL = TreeEstimator.general()
TEXTS = st.text("ab 語.1A", max_size=14)
GERMAN = "rot grün blau Haus Baum Boot Tisch klein groß alt neu Hund"
ENGLISH = "red green blue house tree boat table small big old new dog"
WORDS = dict(zip(GERMAN.split(), ENGLISH.split(), strict=True))


def sentences(count):
    chance = random.Random(0)
    sources = [chance.sample(sorted(WORDS), 5) for _ in range(count)]
    return [(" ".join(words), " ".join(WORDS[word] for word in words)) for words in sources]


@given(
    TEXTS,
    st.lists(st.builds(Match, TEXTS, TEXTS, st.just(0.0)), max_size=4),
    st.lists(
        st.builds(Candidate, TEXTS, st.just("x"), logprob=st.none() | st.floats(-50, 0)),
        min_size=1,
        max_size=4,
    ),
)
def test_any_pool_gets_scores_in_range(source, matches, candidates):
    case = Case(source, matches, candidates)
    assert not np.isinf(case_features(case)).any()
    (scores,) = GENERAL.score([case])
    assert len(scores) == len(candidates) and all(0 <= score < 100 for score in scores)


@pytest.mark.parametrize(
    ("source", "right"),
    [
        ("Den Einzug um 5 Punkte verringern", "Decrease the indent by 5 points"),
        ("Den Einzug um 2 Punkte vergrößern", "Increase the indent by 2 points"),
        ("Den Einzug nicht um 2 Punkte verringern", "Do not decrease the indent by 2 points"),
    ],
)
def test_the_general_estimator_rejects_a_near_match_copied_unchanged(source, right):
    near = Match("Den Einzug um 2 Punkte verringern", "Decrease the indent by 2 points", 90)
    others = [
        ("Schrift verringern", "Decrease font"),
        ("Schrift vergrößern", "Increase font"),
        ("Abstand vergrößern", "Increase spacing"),
        ("Nicht speichern", "Do not save"),
        ("Nicht fragen", "Do not ask"),
    ]
    matches = [near, *(Match(*pair, 40) for pair in others)]
    pool = [Candidate(text, "closest", (near,), -0.1) for text in (near.target, right)]
    ((copied, translated),) = GENERAL.score([Case(source, matches, pool)])
    assert translated > copied


def test_trees_learn_to_rank_and_to_rate():
    chance = random.Random(1)

    def pool(source, target):
        words = target.split()
        texts = [" ".join(words[:size]) for size in chance.sample(range(1, 6), 2)]
        return Pool(Case(source, [], [Candidate(text, "x") for text in texts]), target)

    samples = label([pool(*pair) for pair in sentences(300)], "en")
    trees, unseen = fit_trees(samples[:250]), samples[250:]
    scores = trees.score_features([sample.features for sample in unseen])
    assert (
        np.mean(
            [np.argmax(s) == sample.bleu.argmax() for s, sample in zip(scores, unseen, strict=True)]
        )
        > 0.9
    )
    assert (
        np.corrcoef([max(s) for s in scores], [sample.bleu.max() for sample in unseen])[0, 1] > 0.9
    )


@pytest.mark.parametrize(
    ("key", "value", "message"), [("format", 99, "newer"), ("ranker", ["x"], "damaged")]
)
def test_a_changed_estimator_is_refused(tmp_path, key, value, message):
    GENERAL.save(tmp_path, {})
    record = json.loads((tmp_path / FILE).read_text())
    (tmp_path / FILE).write_text(json.dumps(record | {key: value}))
    with pytest.raises(InputError, match=message):
        TreeEstimator.load(tmp_path)


def test_adapt_calibrates_the_score_and_knows_its_model_and_languages(cli, tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    Path("m.tsv").write_text("de\ten\n" + "".join(f"{s}\t{t}\n" for s, t in sentences(150)))

    def perfect(call):
        if "messages" not in call.body:
            return error(404, "no such route")
        source = call.body["messages"][-1]["content"].partition(": ")[2]
        assert str(call.body).count(source) == 1, "the pair must be hidden from its own prompt"
        return answer(" ".join(WORDS[word] for word in source.split()))

    with serving(perfect) as server:
        settings = {"memory": "m.tsv", "source": "de", "target": "en", "model": "m"}
        settings["api_base"] = server.url
        options = f"--memory m.tsv --from de --to en --model m --api-base {server.url}".split()
        result = cli("adapt", *options, "-o", "adapted")
        assert result.returncode == 0 and "On 30 pairs kept apart" in result.stdout
        with (
            Translator(**settings) as general,
            Translator(**settings, estimator="adapted") as adapted,
        ):
            before, after = (t.translate(["Hund alt Baum rot Boot"])[0] for t in (general, adapted))
        assert (general.calibrated, adapted.calibrated) == (False, True)
        assert after.text == "dog old tree red boat" and before.score < 90 < after.score
        for changed in ({"model": "other"}, {"source": "en", "target": "de"}):
            with pytest.raises(InputError, match="was adapted to"):
                Translator(**settings | changed, estimator="adapted")
