"""R-BM25 (Agrawal et al., 2023): picks examples that together cover the query's n-grams."""

from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from dataclasses import dataclass
from itertools import islice
from math import prod

from sacrebleu.tokenizers.tokenizer_13a import Tokenizer13a

from mutatis.protocols import Retriever
from mutatis.retrieval.lexical import standing
from mutatis.retrieval.tokens import MAX_CHARACTERS
from mutatis.types import Match

POOL = 100
ORDERS = 4
DECAY = 0.1
THRESHOLD = 1.0

Ngram = tuple[str, ...]
_tokenize = Tokenizer13a()  # type: ignore[no-untyped-call]


@dataclass(frozen=True, slots=True)
class RecallRetriever:
    """A match's score is its recall when it was picked, so scores need not descend."""

    bm25: Retriever

    def search(self, queries: Sequence[str], k: int) -> list[list[Match]]:
        return [
            list(islice(by_ngram_recall(query, self.bm25.search([query], POOL)[0]), k))
            for query in queries
        ]


def by_ngram_recall(query: str, pool: Sequence[Match]) -> Iterator[Match]:
    """Yields the pair that best recalls the query, then discounts what it covers, and so on."""
    weights: list[dict[Ngram, float]] = [dict(order) for order in _ngrams(query) if order]
    left = [(match, _shared(weights, match.source)) for match in pool]
    while left:
        totals = [sum(order.values()) for order in weights]
        scored = [
            Match(m.source, m.target, _recall(weights, totals, shared), m.context, m.corrected)
            for m, shared in left
        ]
        best = max(range(len(left)), key=lambda place: standing(scored[place]))
        if scored[best].score < THRESHOLD:
            return
        yield scored[best]
        for order, covered in zip(weights, left.pop(best)[1], strict=True):
            for ngram in covered:
                order[ngram] *= DECAY


def _ngrams(text: str) -> list[Counter[Ngram]]:
    tokens = _tokenize(text[:MAX_CHARACTERS]).split()
    return [
        Counter(zip(*(tokens[start:] for start in range(order)), strict=False))
        for order in range(1, ORDERS + 1)
    ]


def _shared(weights: Sequence[Mapping[Ngram, float]], text: str) -> list[dict[Ngram, int]]:
    """For each order, the text's counts of the query's n-grams."""
    return [
        {ngram: counts[ngram] for ngram in order if ngram in counts}
        for order, counts in zip(weights, _ngrams(text), strict=False)
    ]


def _recall(
    weights: Sequence[Mapping[Ngram, float]],
    totals: Sequence[float],
    shared: Sequence[Mapping[Ngram, int]],
) -> float:
    if not any(shared):
        return 0.0
    recalls, smoothing = [], 1.0
    for order, total, counts in zip(weights, totals, shared, strict=True):
        if counts:
            covered = sum(min(order[ngram], count) for ngram, count in counts.items())
        else:
            covered = smoothing = smoothing / 2
        recalls.append(100 * covered / total)
    return float(prod(recalls) ** (1 / len(recalls)))
