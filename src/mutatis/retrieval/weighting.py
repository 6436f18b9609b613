"""Formulas that score a pair as a sum, over words, of the query's weight times the pair's."""

from collections.abc import Callable, Mapping
from math import hypot
from typing import Protocol

import numpy as np
from numpy.typing import NDArray

Floats = NDArray[np.float64]
Integers = NDArray[np.integer]

# rank_bm25's defaults
K1 = 1.5
B = 0.75
EPSILON = 0.25


class Weighting(Protocol):
    def idf(self, frequencies: Integers, size: int) -> Floats:
        """Each word's rarity, from how many of `size` pairs hold it."""

    def pair_weights(
        self, counts: Integers, idf: Floats, pairs: Integers, lengths: Floats
    ) -> Floats:
        """A weight for each word of each pair, given its count, its idf and the pair's number.

        `lengths` holds each pair's length as a multiple of the mean.
        """

    def query_weights(
        self, counts: Mapping[str, int], idf: Callable[[str], float]
    ) -> Mapping[str, float]: ...


class Okapi:
    """BM25 as `rank_bm25.BM25Okapi` computes it."""

    def idf(self, frequencies: Integers, size: int) -> Floats:
        idf: Floats = np.log(size - frequencies + 0.5) - np.log(frequencies + 0.5)
        if idf.size:
            idf[idf < 0] = EPSILON * idf.mean()
        return idf

    def pair_weights(
        self, counts: Integers, idf: Floats, pairs: Integers, lengths: Floats
    ) -> Floats:
        weights: Floats = (K1 * (1 - B + B * lengths))[pairs]
        weights += counts  # in place: these arrays are the peak of an index's memory
        np.divide(counts, weights, out=weights)
        weights *= K1 + 1
        weights *= idf
        return weights

    def query_weights(
        self, counts: Mapping[str, int], idf: Callable[[str], float]
    ) -> Mapping[str, float]:
        return counts


class Lucene(Okapi):
    """BM25 with Lucene's idf. Okapi's is zero or negative in a memory of a few pairs."""

    def idf(self, frequencies: Integers, size: int) -> Floats:
        return np.log1p((size - frequencies + 0.5) / (frequencies + 0.5))


class Cosine:
    """Cosine of TF-IDF vectors, as scikit-learn's `TfidfVectorizer` makes them."""

    def idf(self, frequencies: Integers, size: int) -> Floats:
        return np.log((size + 1) / (frequencies + 1)) + 1

    def pair_weights(
        self, counts: Integers, idf: Floats, pairs: Integers, lengths: Floats
    ) -> Floats:
        weights: Floats = counts * idf
        squares = np.zeros(len(lengths))
        np.add.at(squares, pairs, weights**2)
        weights /= np.sqrt(squares)[pairs]
        return weights

    def query_weights(
        self, counts: Mapping[str, int], idf: Callable[[str], float]
    ) -> Mapping[str, float]:
        norm = hypot(*(count * idf(word) for word, count in counts.items()))
        return {word: count * idf(word) / norm for word, count in counts.items()}
