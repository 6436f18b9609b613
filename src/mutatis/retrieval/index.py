"""An inverted index in plain arrays, with every weight computed when it is built."""

from array import array
from collections import defaultdict
from collections.abc import Iterable, Mapping
from itertools import count
from typing import Any, NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutatis.retrieval.weighting import Floats, Integers, Weighting

Arrays = Mapping[str, NDArray[Any]]


class Postings(NamedTuple):
    """Where one word of a query occurs, and what it adds to a score there."""

    pairs: Integers  # ascending
    weights: Floats


class Index:
    """For each word, the pairs that hold it and its weight in each."""

    def __init__(self, arrays: Arrays) -> None:
        words = str(arrays["words"].data, "utf-8", "surrogatepass").split()
        self.vocabulary = dict(zip(words, count()))
        self.size = int(arrays["size"][0])
        self.mean_length = float(arrays["mean_length"][0])
        self._idf = arrays["idf"]
        self._rarest = float(self._idf.max()) if words else 1.0
        self._starts = arrays["starts"]
        self._pairs = arrays["pairs"]
        self._weights = arrays["weights"]

    def idf(self, word: str) -> float:
        """A word that the index lacks counts as much as its rarest one."""
        number = self.vocabulary.get(word)
        return self._rarest if number is None else self._idf.item(number)

    def postings(self, query: Mapping[str, float]) -> list[Postings]:
        found = []
        for word, factor in query.items():
            if (number := self.vocabulary.get(word)) is not None:
                span = slice(self._starts.item(number), self._starts.item(number + 1))
                weights = self._weights[span] if factor == 1 else factor * self._weights[span]
                found.append(Postings(self._pairs[span], weights))
        return found


def build_index(
    texts: Iterable[list[str]], weighting: Weighting, reference: Index | None = None
) -> Arrays:
    """The arrays of an `Index`. Built with a reference, it gives scores on that one's scale."""
    words, lengths, table = _count_words(texts)
    frequencies = np.diff(table.indptr)
    if reference is None:
        idf = weighting.idf(frequencies, len(lengths))
        mean_length = float(lengths.mean()) if words else 1.0
    else:
        idf = np.array([reference.idf(word) for word in words])
        mean_length = reference.mean_length
    weights = weighting.pair_weights(
        table.data, np.repeat(idf, frequencies), table.indices, lengths / mean_length
    )
    return {
        "words": np.frombuffer(" ".join(words).encode("utf-8", "surrogatepass"), np.uint8),
        "size": np.array([len(lengths)]),
        "mean_length": np.array([mean_length]),
        "idf": idf,
        "starts": table.indptr,
        "pairs": table.indices.astype(np.int32, copy=False),
        "weights": weights,
    }


def _count_words(texts: Iterable[list[str]]) -> tuple[list[str], Integers, Any]:
    """The distinct words, each text's length, and a sparse table of counts, a column a word."""
    from scipy.sparse import csr_matrix

    numbers: defaultdict[str, int] = defaultdict(count().__next__)
    tokens, ends = array("i"), array("q", [0])
    for text in texts:
        tokens.extend(map(numbers.__getitem__, text))
        ends.append(len(tokens))
    ones = np.ones(len(tokens), np.int32)
    table = csr_matrix((ones, tokens, ends), shape=(len(ends) - 1, len(numbers))).tocsc()
    table.sum_duplicates()
    return list(numbers), np.diff(ends), table
