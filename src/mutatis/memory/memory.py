"""A translation memory, and cheap views of it with further pairs."""

from collections.abc import Iterable, Iterator, Sequence
from functools import cached_property
from itertools import chain
from pathlib import Path

import numpy as np

from mutatis.errors import InputError
from mutatis.memory.files import open_table
from mutatis.memory.layer import RECIPES, Layer, Recipe
from mutatis.protocols import Retriever
from mutatis.retrieval.lexical import IndexedPairs, LexicalRetriever
from mutatis.retrieval.weighting import Integers
from mutatis.settings import RetrieverName
from mutatis.types import Match, Pair

CORRECTIONS_SUFFIX = ".db"


class Memory:
    """Reviewed pairs of one language pair. It never changes, and threads may share it.

    It has three layers, in falling order of standing: corrections, added pairs, and the pairs
    that it was made from. A correction hides the pairs of the other layers that have its source,
    and older corrections with its source and context.
    """

    def __init__(self, corrections: Layer, added: Layer, base: Layer, source: str, target: str):
        self.source = source
        self.target = target
        self._layers = corrections, added, base
        self._retrievers: dict[RetrieverName, Retriever] = {}

    @classmethod
    def open(cls, paths: Sequence[Path], source: str, target: str) -> "Memory":
        """The pairs of files, folders and Moses prefixes, with indexes that are cached on disk."""
        paths = list({Path(path).resolve(): Path(path) for path in paths}.values())
        stores = [path for path in paths if path.suffix.lower() == CORRECTIONS_SUFFIX]
        files = [path for path in paths if path not in stores]
        base = Layer(*open_table(files, source, target)) if files else Layer.of(())
        memory = cls(Layer.of(()), Layer.of(()), base, source, target)
        for store in stores:
            from mutatis.memory.corrections import read_corrections

            memory = memory.with_pairs(read_corrections(store, source, target), corrected=True)
        return memory

    @classmethod
    def from_pairs(cls, pairs: Iterable[Pair], source: str, target: str) -> "Memory":
        return cls(Layer.of(()), Layer.of(()), Layer.of(pairs), source, target)

    def with_pairs(self, pairs: Iterable[Pair], corrected: bool = False) -> "Memory":
        """A view that also holds these pairs. Of corrections, the later one is the newer."""
        corrections, added, base = self._layers
        if corrected:
            newest: dict[tuple[str, str], Pair] = {}
            for pair in chain(reversed(list(pairs)), corrections.table):
                newest.setdefault((pair.source, pair.context), pair)
            corrections = Layer.of(newest.values(), corrected=True)
        else:
            added = Layer.of(chain(pairs, added.table))
        return Memory(corrections, added, base, self.source, self.target)

    def __len__(self) -> int:
        return sum(len(layer.table) - len(hidden) for layer, hidden in self._visible)

    def __getitem__(self, place: int) -> Pair:
        place = range(len(self))[place]
        for layer, hidden in self._visible:
            if place < (size := len(layer.table) - len(hidden)):
                break
            place -= size
        skipped = (hidden - np.arange(len(hidden))).searchsorted(place, "right")
        return next(map(Pair, *layer.table.columns(np.array([place + skipped]))))

    def __iter__(self) -> Iterator[Pair]:
        for layer, hidden in self._visible:
            skipped = set(hidden.tolist())
            yield from (pair for number, pair in enumerate(layer.table) if number not in skipped)

    def exact(self, text: str) -> list[Match]:
        """The pairs with this very source: its corrections alone, else added pairs and the rest."""
        found: list[Match] = []
        for layer, _ in self._visible:
            numbers = layer.find(text)
            found += layer.matches(numbers, np.full(len(numbers), 100.0))
            if found and layer.corrected:
                break
        return found

    def retriever(self, name: RetrieverName) -> Retriever:
        """The first call for a name loads its index, or builds it."""
        if name not in self._retrievers:
            self._retrievers[name] = self._make_retriever(name)
        return self._retrievers[name]

    def _make_retriever(self, name: RetrieverName) -> Retriever:
        if name == "auto":
            from mutatis.retrieval.fuzzy import FuzzyRetriever

            return FuzzyRetriever(self._lexical(RECIPES[name]))
        if name == "r-bm25":
            from mutatis.retrieval.recall import RecallRetriever

            return RecallRetriever(self.retriever("bm25"))
        if name not in RECIPES:
            raise InputError(f"unknown retriever '{name}'; choose {', '.join(RECIPES)} or r-bm25")
        return self._lexical(RECIPES[name])

    def _lexical(self, recipe: Recipe) -> LexicalRetriever:
        tokenizer = recipe.tokenizer(self.source)
        # All layers borrow the largest one's statistics, so that its index stays as it is.
        largest = max(reversed(self._layers), key=lambda layer: len(layer.table))
        reference = largest.index(recipe, tokenizer)
        layers = [
            IndexedPairs(
                layer,
                reference if layer is largest else layer.index(recipe, tokenizer, reference),
                hidden,
            )
            for layer, hidden in self._visible
        ]
        return LexicalRetriever(layers, reference, tokenizer, recipe.weighting)

    @cached_property
    def _visible(self) -> list[tuple[Layer, Integers]]:
        """The layers that hold pairs, each with the numbers of those that a correction hides."""
        corrected = [pair.source for pair in self._layers[0].table]
        return [
            (layer, layer.table.find(() if layer.corrected else corrected))
            for layer in self._layers
            if len(layer.table)
        ]
