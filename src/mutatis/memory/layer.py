"""A table of pairs with its indexes, each built when it is first searched."""

import unicodedata
from collections.abc import Callable, Iterable, Iterator
from dataclasses import dataclass
from itertools import repeat
from threading import Lock

from mutatis.memory.cache import ArrayCache
from mutatis.memory.table import PairTable, pack_pairs
from mutatis.retrieval.index import Arrays, Index, build_index
from mutatis.retrieval.tokens import Tokenizer, moses_tokenizer, scikit_tokenizer, word_tokenizer
from mutatis.retrieval.weighting import Cosine, Floats, Integers, Lucene, Okapi, Weighting
from mutatis.types import Match, Pair


@dataclass(frozen=True, slots=True)
class Recipe:
    """How one kind of index is made."""

    name: str
    tokenizer: Callable[[str], Tokenizer]  # for a language
    weighting: Weighting
    distinct: bool = False  # leave out a pair that repeats an earlier one


RECIPES = {
    recipe.name: recipe
    for recipe in (
        Recipe("auto", word_tokenizer, Lucene(), distinct=True),
        Recipe("bm25", moses_tokenizer, Okapi()),
        Recipe("tfidf", word_tokenizer, Cosine()),
        Recipe("tfidf-paper", scikit_tokenizer, Cosine()),
    )
}


class Layer:
    """Pairs of one standing: corrections, added pairs, or those of the files. Views share it."""

    def __init__(
        self, table: PairTable, cache: ArrayCache | None = None, corrected: bool = False
    ) -> None:
        self.table = table
        self.corrected = corrected
        self._cache = cache
        self._indexes: dict[str, tuple[Index | None, Index]] = {}
        self._lock = Lock()

    @classmethod
    def of(cls, pairs: Iterable[Pair], corrected: bool = False) -> "Layer":
        return cls(PairTable(pack_pairs(pairs)), corrected=corrected)

    def sources(self, numbers: Integers) -> list[str]:
        return self.table.column(numbers, 0)

    def find(self, source: str) -> Integers:
        return self.table.find([source])

    def matches(self, numbers: Integers, scores: Floats) -> list[Match]:
        sources, targets, contexts = self.table.columns(numbers)
        return list(map(Match, sources, targets, scores.tolist(), contexts, repeat(self.corrected)))

    def index(self, recipe: Recipe, tokenizer: Tokenizer, reference: Index | None = None) -> Index:
        """The layer's index, weighted by its own statistics or by a larger layer's."""

        def build() -> Arrays:
            return build_index(map(tokenizer, self._texts(recipe)), recipe.weighting, reference)

        with self._lock:
            if (kept := self._indexes.get(recipe.name)) and kept[0] is reference:
                return kept[1]
            if self._cache and reference is None:
                key = repr([self.table.checksum, tokenizer.identity, unicodedata.unidata_version])
                index = Index(self._cache.get(recipe.name, key, build))
            else:
                index = Index(build())
            self._indexes[recipe.name] = reference, index
            return index

    def _texts(self, recipe: Recipe) -> Iterator[str]:
        seen = set()
        for pair in self.table:
            key = hash((pair.source, pair.target))  # far smaller than the texts
            yield "" if key in seen else pair.source
            if recipe.distinct:
                seen.add(key)
