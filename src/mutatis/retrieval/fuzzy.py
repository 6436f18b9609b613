"""The `auto` retriever: BM25's best pairs, reranked by edit similarity."""

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from mutatis.retrieval.lexical import IndexedPairs, LexicalRetriever, standing
from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.weighting import Integers
from mutatis.types import Match

POOL = 100


@dataclass(frozen=True, slots=True)
class FuzzyRetriever:
    """A match's score is its similarity, from 0 to 100. Identical pairs appear once.

    A pair that shares no word with the query is no match, unless its source is the query itself.
    """

    lexical: LexicalRetriever

    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        return [self._search(query, k) for query in queries]

    def _search(self, query: str, k: int) -> list[Match]:
        found: list[Match] = []
        for layer, numbers, scores in self.lexical.rank(query, max(k, POOL)):
            found += _rerank(query, layer, numbers[scores > 0], k)
        # Not even a correction comes before an exact match.
        found.sort(key=lambda match: (match.source == query, standing(match)), reverse=True)
        distinct: dict[tuple[str, str], Match] = {}
        for match in found:
            distinct.setdefault((match.source, match.target), match)
        return list(distinct.values())[:k]


def _rerank(query: str, layer: IndexedPairs, numbers: Integers, k: int) -> list[Match]:
    # BM25 misses an exact match that has no words, or whose words a hundred other pairs share.
    exact = layer.pairs.find(query)
    if len(exact):
        others = numbers[~np.isin(numbers, exact)]
        numbers = np.concatenate([exact[~np.isin(exact, layer.hidden)], others])
    values = np.array([similarity(query, source) for source in layer.pairs.sources(numbers)])
    # The index holds no pair twice, but the exact matches may.
    order = np.argsort(-values, kind="stable")[: k + len(exact)]
    return layer.pairs.matches(numbers[order], 100 * values[order])
