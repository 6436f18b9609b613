"""BM25 and TF-IDF: ranking by the words that a pair shares with the query."""

from collections import Counter
from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mutatis.retrieval.index import Index
from mutatis.retrieval.maxscore import best_pairs
from mutatis.retrieval.tokens import Tokenizer
from mutatis.retrieval.weighting import Floats, Integers, Weighting
from mutatis.types import Match

NEAR_TIE = 0.05  # a correction outranks a pair whose score is higher by up to this share


def standing(match: Match) -> float:
    """The key by which matches are ranked, highest first."""
    return match.score + NEAR_TIE * abs(match.score) if match.corrected else match.score


@dataclass(frozen=True, slots=True)
class IndexedPairs:
    """One layer of a memory, as a retriever sees it."""

    index: Index
    hidden: Integers
    matches: Callable[[Integers, Floats], list[Match]]  # from pairs' numbers and their scores


@dataclass(frozen=True, slots=True)
class LexicalRetriever:
    """Ties go to the earlier layer, then to the earlier pair."""

    layers: Sequence[IndexedPairs]
    reference: Index  # whose statistics every layer was weighted with
    tokenizer: Tokenizer
    weighting: Weighting

    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        return [self._search(query, k) if k > 0 and query.strip() else [] for query in queries]

    def _search(self, query: str, k: int) -> list[Match]:
        counts = {
            word: count
            for word, count in Counter(self.tokenizer(query)).items()
            if any(word in layer.index.vocabulary for layer in self.layers)
        }
        idf = {word: self.reference.idf(word) for word in counts}
        weights = self.weighting.query_weights(counts, idf)
        found: list[Match] = []
        for layer in self.layers:
            lists = layer.index.postings(weights)
            found += layer.matches(*best_pairs(lists, layer.index.size, k, layer.hidden))
        if len(self.layers) > 1:
            found.sort(key=standing, reverse=True)
        return found[:k]
