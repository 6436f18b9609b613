"""The exact best pairs of an index.

Adding up every weight is quick in numpy, quicker than pruning with MaxScore. Selecting among all
the scores is not, so a sample gives a bar that the best must reach, and only those are sorted.
"""

import numpy as np

from mutatis.retrieval.index import Postings
from mutatis.retrieval.weighting import Floats, Integers


def best_pairs(
    lists: list[Postings], size: int, k: int, hidden: Integers
) -> tuple[Integers, Floats]:
    """The numbers and scores of the best `k` of `size` pairs, ties to the lower number."""
    scores = np.zeros(size)
    scores[hidden] = -np.inf
    for pairs, weights in lists:
        np.add.at(scores, pairs, weights)
    numbers = _contenders(scores, lists, k)
    if len(numbers) > k:
        numbers = numbers[scores[numbers] >= _kth_best(scores[numbers], k)]
    best = numbers[np.argsort(-scores[numbers], kind="stable")[:k]]
    return best, scores[best]


def _contenders(scores: Floats, lists: list[Postings], k: int) -> Integers:
    # The pairs of a rare word are likely to score well, and so set a high bar.
    sample = min((pairs for pairs, _ in lists if len(pairs) >= 4 * k), key=len, default=None)
    if sample is not None and (bar := _kth_best(scores[sample], k)) > 0:
        return np.flatnonzero(scores >= bar)
    positive = np.flatnonzero(scores > 0)
    if len(positive) >= k:
        return positive
    zero = np.flatnonzero(scores == 0)[:k]
    if len(positive) + len(zero) >= k:
        return np.concatenate([positive, zero])
    return np.flatnonzero(scores > -np.inf)  # a tiny memory, where BM25 can be negative


def _kth_best(scores: Floats, k: int) -> float:
    return float(np.partition(scores, -k)[-k])
