"""BM25 and TF-IDF: ranking by the words that a pair shares with the query."""

from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from typing import NamedTuple, Protocol

from mutatis.retrieval.index import Index
from mutatis.retrieval.scoring import best_pairs
from mutatis.retrieval.tokens import Tokenizer
from mutatis.retrieval.weighting import Floats, Integers, Weighting
from mutatis.types import Match

NEAR_TIE = 0.05  # a correction outranks a pair whose score is higher by up to this share


def standing(match: Match) -> float:
    """The key by which matches are ranked, highest first."""
    return match.score + NEAR_TIE * abs(match.score) if match.corrected else match.score


class Pairs(Protocol):
    """The texts behind an index's numbers."""

    def sources(self, numbers: Integers) -> list[str]: ...

    def matches(self, numbers: Integers, scores: Floats) -> list[Match]: ...

    def find(self, source: str) -> Integers: ...


class IndexedPairs(NamedTuple):
    """One layer of a memory, as a retriever sees it."""

    pairs: Pairs
    words: Index
    hidden: Integers


@dataclass(frozen=True, slots=True)
class LexicalRetriever:
    """Ties go to the earlier layer, then to the earlier pair.

    As in the papers, every pair has a score: where fewer than k share a word with the query, the
    first of the others fill the list with a score of 0. Only a blank query gets no matches.
    """

    layers: Sequence[IndexedPairs]
    reference: Index  # whose statistics every layer was weighted with
    tokenizer: Tokenizer
    weighting: Weighting

    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        return [self._search(query, k) for query in queries]

    def rank(self, query: str, k: int) -> Iterator[tuple[IndexedPairs, Integers, Floats]]:
        """Each layer, with the numbers and scores of its best `k` pairs."""
        if k <= 0 or not query.strip():
            return
        counts = Counter(self.tokenizer(query))
        known = {word for layer in self.layers for word in counts if word in layer.words.vocabulary}
        weights = self.weighting.query_weights(
            {word: count for word, count in counts.items() if word in known}, self.reference.idf
        )
        for layer in self.layers:
            lists = layer.words.postings(weights)
            yield layer, *best_pairs(lists, layer.words.size, k, layer.hidden)

    def _search(self, query: str, k: int) -> list[Match]:
        found: list[Match] = []
        for layer, numbers, scores in self.rank(query, k):
            found += layer.pairs.matches(numbers, scores)
        if len(self.layers) > 1:
            found.sort(key=standing, reverse=True)
        return found[:k]
