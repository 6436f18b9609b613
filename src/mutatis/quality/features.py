"""Cheap signs of a candidate's quality, which hold for any language and model."""

import re
from collections import Counter
from collections.abc import Sequence
from functools import lru_cache
from math import exp, log, nan

import numpy as np

from mutatis.alignment import Floats, align
from mutatis.quality.estimator import Case
from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import words
from mutatis.types import Candidate, Match

VERSION = 1  # raise it with any change here: trees know their features by position alone
NEAREST = 8
MAX_WORDS = 200
_NUMBER = re.compile(r"\d+")
_MARK = re.compile(r"[^\w\s]")


def case_features(case: Case) -> Floats:
    """[candidate, feature]: the segment's, the candidate's, and those less the pool's mean."""
    known = _knowledge(case.source, tuple(case.matches))
    texts = [candidate.text for candidate in case.candidates]
    rows = {
        text: [*_model_features(text, case.candidates), *known.features(text)]
        for text in dict.fromkeys(texts)
    }
    distinct = np.array(list(rows.values()), np.float32)
    given = ~np.isnan(distinct)
    mean = np.where(given, distinct, 0).sum(0) / np.maximum(given.sum(0), 1)
    own = np.array([rows[text] for text in texts], np.float32)
    shared = np.tile([*known.segment_features, len(texts), len(rows)], (len(texts), 1))
    return np.hstack([shared, own, own - mean], dtype=np.float32)


def _model_features(text: str, pool: Sequence[Candidate]) -> list[float]:
    """What the model thought of the text, and how far the other candidates agree with it."""
    twins = [candidate for candidate in pool if candidate.text == text]
    features = []
    for guided in (False, True):
        rated = [(c.logprob, c.text) for c in pool if c.guided == guided and c.logprob is not None]
        own = max((logprob for logprob, other in rated if other == text), default=nan)
        features += [own, own * (len(text) / 4 + 1), own - max(rated, default=(nan,))[0]]
    closeness = similarities(text, [candidate.text for candidate in pool])
    belief = [exp(4 * max(-5.0, c.logprob)) if c.logprob is not None else 0.05 for c in pool]
    return [
        *features,
        len(twins) / len(pool),
        (sum(closeness) - 1) / (len(pool) - 1) if len(pool) > 1 else nan,
        float(np.dot(closeness, belief)) / sum(belief),
        max(len(twin.examples) for twin in twins),
        any(not twin.examples and twin.origin != "memory" for twin in twins),
        all(twin.origin == "memory" for twin in twins),
        len(twins[0].findings),
    ]


def similarities(text: str, others: Sequence[str]) -> list[float]:
    return [similarity(text, other) for other in others]


def _grams(tokens: Sequence[str], order: int) -> list[tuple[str, ...]]:
    bounded = ["", *tokens, ""] if order > 1 else tokens
    return list(zip(*(bounded[i:] for i in range(order)), strict=False))


def _difference(pattern: re.Pattern[str], a: str, b: str) -> int:
    counts = Counter(pattern.findall(a))
    counts.subtract(pattern.findall(b))
    return sum(map(abs, counts.values()))


def _capitals(text: str) -> float:
    return sum(word[0].isupper() for word in text.split()) / max(1, len(text.split()))


class _Knowledge:
    """What a segment's matches say about its translation."""

    def __init__(self, source: str, matches: Sequence[Match]) -> None:
        self._source = source
        self._words = words(source)[:MAX_WORDS]
        closeness = np.array(similarities(source, [match.source for match in matches]))
        order = np.argsort(-closeness, kind="stable")
        self._closeness = closeness[order]
        self._matches = [matches[i] for i in order]
        targets = [words(match.target)[:MAX_WORDS] for match in self._matches]
        sources = [words(match.source)[:MAX_WORDS] for match in self._matches]
        self._alignment = alignment = align(self._words, sources, targets)
        self._seen: dict[tuple[str, ...], float] = {}  # n-gram -> its closest match's similarity
        for tokens, value in zip(targets[::-1], self._closeness[::-1].tolist(), strict=True):
            for order_ in (1, 2, 3):
                self._seen.update(dict.fromkeys(_grams(tokens, order_), value))
        # The words of the nearest targets that stand for something which the source does not say.
        self._stale = {
            word: 1 - float(alignment.support[row, alignment.columns[word]])
            for row in range(len(targets[:2]))[::-1]
            for word in targets[row]
        }
        lengths = [(len(match.source), len(match.target)) for match in matches]
        self._stretch = log((sum(t for _, t in lengths) + 9) / (sum(s for s, _ in lengths) + 9))
        best = [*self._closeness[:5], *[0.0] * 5]
        self.segment_features = [
            len(self._words),
            len(source),
            best[0],
            best[1],
            sum(best) / 5,
            _mean(alignment.known > 0),
            _mean(alignment.dice.max(1, initial=0)),
            float(alignment.recall.max(initial=0)),
            len(_MARK.findall(source)) / (len(source) + 1),
        ]

    def features(self, text: str) -> list[float]:
        tokens = words(text)[:MAX_WORDS]
        return [*self._against_matches(text, tokens), *self._coverage(tokens), *self._form(text)]

    def _against_matches(self, text: str, tokens: list[str]) -> list[float]:
        found = [[self._seen.get(gram, 0.0) for gram in _grams(tokens, n)] for n in (1, 2, 3)]
        features = [f for seen in found for f in (_mean(seen), _mean([v > 0 for v in seen]))]
        if not self._matches:
            return [*features, *[nan] * 8]
        closeness = self._closeness[:NEAREST]
        alike = np.array(similarities(text, [match.target for match in self._matches[:NEAREST]]))
        model = int(alike.argmax())  # the match that the text most resembles
        weights = closeness**4 + 1e-6
        return [
            *features,
            alike[0],
            alike[0] - closeness[0],
            alike[model],
            alike[model] - closeness[model],  # high where a near match was copied unchanged
            alike @ weights / weights.sum(),
            np.abs(alike - closeness) @ weights / weights.sum(),
            _difference(_NUMBER, self._source, self._matches[model].source),
            _capitals(text) - _capitals(self._matches[0].target),
        ]

    def _coverage(self, tokens: list[str]) -> list[float]:
        """Whether each word on one side has its counterpart on the other."""
        alignment, asked = self._alignment, list(dict.fromkeys(self._words))
        written = list(dict.fromkeys(tokens))
        columns = [alignment.columns[word] for word in written if word in alignment.columns]
        kept = np.array([word in written for word in asked], bool)
        reachable = alignment.dice.max(1, initial=0)
        missed = (reachable - alignment.dice[:, columns].max(1, initial=0)) * ~kept
        covered = np.maximum(alignment.lexicon[:, columns].sum(1), kept)
        grounded = alignment.dice[:, columns].max(0, initial=0)
        stale = [self._stale.get(word, 0.0) * (word not in asked) for word in written]
        return [
            _mean(missed),
            float(missed.max(initial=0)),
            _mean(covered),
            _mean(grounded),
            float(grounded.min(initial=1)),
            _mean(stale),
            sum(stale),
            _mean(kept),
            _mean(kept & (alignment.known == 0)),
            float(
                (kept & (alignment.known > 0) & (alignment.lexicon[:, columns].sum(1) < 0.1)).sum()
            ),
            _mean([word not in alignment.columns and word not in asked for word in written]),
            len(tokens) - len(written) - len(self._words) + len(asked),
            log((len(tokens) + 1) / (len(self._words) + 1)),
        ]

    def _form(self, text: str) -> list[float]:
        source = self._source
        return [
            log((len(text) + 3) / (len(source) + 3)) - self._stretch,
            similarities(text, [source])[0],
            _difference(_NUMBER, source, text),
            _difference(_MARK, source, text),
            text[-1:] == source[-1:] or (text[-1:].isalnum() and source[-1:].isalnum()),
            text[:1].isupper() == source[:1].isupper(),
            _capitals(text),
        ]


def _mean(values: Sequence[float] | np.ndarray) -> float:
    return float(sum(values)) / len(values) if len(values) else 0.0


# Algorithm 1 scores a segment's candidates one at a time.
_knowledge = lru_cache(maxsize=32)(_Knowledge)
