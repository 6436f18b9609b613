"""The exact best pairs of an index, without reading the long lists of common words.

This is MaxScore, a word at a time. Rare words come first. Once the words that are left could not
lift a pair without a score into the best k, they are only looked up for the pairs still in the race.
"""

from itertools import accumulate

import numpy as np

from mutatis.retrieval.index import Postings
from mutatis.retrieval.weighting import Floats, Integers

SHORT_LIST = 2000  # adding this many weights costs no more than finding out whether we must
LOOKUP_COST = 12  # a binary search, in additions
MARGIN = 0.6
ROUNDING = 1e-9  # keeps a pair whose bound misses the bar only by the order of additions


def best_pairs(
    lists: list[Postings], size: int, k: int, hidden: Integers
) -> tuple[Integers, Floats]:
    """The numbers and scores of the best `k` of `size` pairs, ties to the lower number."""
    lists = sorted(lists, key=lambda postings: len(postings.pairs))
    # What the words from each one on can still add. A negative weight voids such bounds.
    rests = list(accumulate((postings.ceiling for postings in reversed(lists)), initial=0.0))[::-1]
    bounded = all(postings.ceiling > 0 for postings in lists)
    scores = np.zeros(size)
    scores[hidden] = -np.inf
    bar, added = 0.0, 0  # at least k pairs are known to reach the bar
    for postings in lists:
        if bounded and len(postings.pairs) > SHORT_LIST and added:
            bar = max(bar, _bar(scores, lists[:added], k))
            if rests[added] < MARGIN * bar:
                break
        _add(scores, postings)
        added += 1
    else:
        bar = max(bar, _bar(scores, lists, k)) if lists else 0.0

    if bar > 0:
        pairs = np.flatnonzero(scores >= bar - rests[added] - ROUNDING).astype(np.int32)
    else:
        pairs = np.concatenate([np.flatnonzero(scores > 0), _unscored(scores, k)])
    totals = scores[pairs]
    for postings, rest in zip(lists[added:], rests[added + 1 :], strict=True):
        totals += _look_up(pairs, postings)
        if len(pairs) > 2 * k:
            racing = totals >= _kth(totals, k) - rest - ROUNDING
            pairs, totals = pairs[racing], totals[racing]
    order = np.argsort(-totals, kind="stable")[:k]
    return pairs[order], totals[order]


def _add(scores: Floats, postings: Postings) -> None:
    weights = postings.weights if postings.factor == 1 else postings.weights * postings.factor
    np.add.at(scores, postings.pairs, weights)


def _look_up(pairs: Integers, postings: Postings) -> Floats:
    places = postings.pairs[:-1].searchsorted(pairs)
    return postings.weights[places] * ((postings.pairs[places] == pairs) * postings.factor)


def _bar(scores: Floats, lists: list[Postings], k: int) -> float:
    """A score that k pairs have reached, from the pairs of the rarest word that has enough."""
    sample = next((p.pairs for p in lists if len(p.pairs) >= 4 * k), lists[-1].pairs)
    return _kth(scores[sample], k) if len(sample) >= k else 0.0


def _kth(scores: Floats, k: int) -> float:
    return float(np.partition(scores, -k)[-k])


def _unscored(scores: Floats, k: int) -> Integers:
    """The pairs that fill the list where fewer than k have a positive score."""
    below = np.flatnonzero((scores < 0) & (scores > -np.inf))
    return np.concatenate([np.flatnonzero(scores == 0)[:k], below])
