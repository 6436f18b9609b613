"""Fitting the feature estimator to pools of candidates whose references are known."""

from collections.abc import Sequence
from typing import Any, NamedTuple

import lightgbm
import numpy as np

from mutatis.alignment import Floats
from mutatis.evaluation.metrics import corpus_scores
from mutatis.quality.features import case_features
from mutatis.quality.trees import TreeEstimator
from mutatis.training.pools import Pool

_PARAMETERS = {
    "learning_rate": 0.04,
    "num_leaves": 12,
    "min_data_in_leaf": 40,
    "feature_fraction": 0.4,
    "extra_trees": True,
    "lambda_l2": 10.0,
    "max_bin": 63,
    "deterministic": True,
    "force_col_wise": True,
    "num_threads": 1,
    "verbosity": -1,
}
ROUNDS = 300
FURTHER_ROUNDS = 100  # on top of an earlier estimator's
SLOPE_PRIOR = 4000.0  # holds a slope near 1, with the weight of ten rows that lie 20 points out


class Sample(NamedTuple):
    """A pool, with a row or value for each candidate."""

    features: Floats
    bleu: Floats
    chrf: Floats
    weight: float


def label(pools: Sequence[Pool], language: str) -> list[Sample]:
    cases, references = [pool.case for pool in pools], [pool.reference for pool in pools]
    texts = [candidate.text for case in cases for candidate in case.candidates]
    sizes = [len(case.candidates) for case in cases]
    repeated = [text for text, size in zip(references, sizes, strict=True) for _ in range(size)]
    scores = corpus_scores(texts, repeated, language)
    bounds = np.cumsum(sizes)[:-1]
    bleus = np.split(np.array(scores.sentence_bleus(), np.float32), bounds)
    chrfs = np.split(np.array(scores.sentence_chrfs(), np.float32), bounds)
    # Corpus scores count words, so a long segment's ranking matters more.
    return [
        Sample(case_features(case), bleu, chrf, min(len(reference), 200) / 50)
        for case, reference, bleu, chrf in zip(cases, references, bleus, chrfs, strict=True)
    ]


def fit_trees(
    samples: Sequence[Sample], start: TreeEstimator | None = None, rank: bool = True
) -> TreeEstimator:
    """New trees, or those of `start` with further ones. Without `rank`, only its rater learns."""
    pools = [sample for sample in samples if len(sample.bleu) > 1]
    gains = [(sample.bleu + sample.chrf) / 2 for sample in pools]
    if start and not (rank and pools):
        ranker = start.ranker
    else:
        ranker = _boost(
            np.vstack([sample.features for sample in pools]),
            np.concatenate([gain - gain.mean() for gain in gains]),
            np.concatenate([np.full(len(sample.bleu), sample.weight) for sample in pools]),
            start.ranker if start else None,
        )
    picks = [int(np.argmax(ranker.predict(s.features, num_threads=1))) for s in samples]
    winners = np.vstack([s.features[pick] for s, pick in zip(samples, picks, strict=True)])
    bleus = np.array([s.bleu[pick] for s, pick in zip(samples, picks, strict=True)])
    rescaled = _rescaled(start.rater, winners, bleus) if start else None
    return TreeEstimator(ranker, _boost(winners, bleus, None, rescaled))


def _rescaled(booster: lightgbm.Booster, features: Floats, labels: Floats) -> lightgbm.Booster:
    """A copy with the labels' level and spread. Further trees would mend neither on few rows."""
    guesses = np.asarray(booster.predict(features, num_threads=1))
    centred = guesses - guesses.mean()
    slope = max(0.0, (centred @ labels + SLOPE_PRIOR) / (centred @ centred + SLOPE_PRIOR))
    offset = labels.mean() - slope * guesses.mean()
    copy = lightgbm.Booster(model_str=booster.model_to_string())
    for number, tree in enumerate(copy.dump_model()["tree_info"]):
        for leaf in range(tree["num_leaves"]):
            value = slope * copy.get_leaf_output(number, leaf) + offset * (number == 0)
            copy.set_leaf_output(number, leaf, value)
    return copy


def _boost(
    features: Floats, labels: Floats, weights: Any, start: lightgbm.Booster | None
) -> lightgbm.Booster:
    data = lightgbm.Dataset(features, labels, weight=weights, params=_PARAMETERS)
    return lightgbm.train(_PARAMETERS, data, FURTHER_ROUNDS if start else ROUNDS, init_model=start)
