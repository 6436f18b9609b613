"""The fuzzy-match value of two texts, in any script."""

from collections.abc import Sequence

from rapidfuzz.distance import Indel


def similarity(a: str, b: str) -> float:
    """From 0 to 1, which only equal texts reach."""
    return Indel.normalized_similarity(a[:2000], b[:2000])


def similarities(query: str, texts: Sequence[str]) -> list[float]:
    return [similarity(query, text) for text in texts]
