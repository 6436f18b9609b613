"""The `auto` retriever: BM25's best pairs, reranked by edit similarity."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from mutatis.protocols import Retriever
from mutatis.retrieval.lexical import standing
from mutatis.retrieval.similarity import similarities
from mutatis.types import Match

POOL = 100


@dataclass(frozen=True, slots=True)
class FuzzyRetriever:
    """A match's score is its similarity, from 0 to 100. Equal pairs appear once."""

    lexical: Retriever
    exact: Callable[[str], list[Match]]

    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        return [self._search(query, k) for query in queries]

    def _search(self, query: str, k: int) -> list[Match]:
        [found] = self.lexical.search([query], max(k, POOL))
        pool: dict[tuple[str, str], Match] = {}
        for match in self.exact(query) + found:
            if match.score > 0:
                pool.setdefault((match.source, match.target), match)
        values = similarities(query, [source for source, _ in pool])
        ranked = [
            Match(match.source, match.target, 100 * value, match.context, match.corrected)
            for match, value in zip(pool.values(), values, strict=True)
        ]
        ranked.sort(key=lambda match: (match.source == query, standing(match)), reverse=True)
        return ranked[:k]
