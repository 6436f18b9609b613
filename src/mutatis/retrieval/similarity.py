"""The fuzzy-match value of two texts, in any script."""

from unicodedata import normalize

from rapidfuzz.distance import Indel

from mutatis.retrieval.tokens import MAX_CHARACTERS


def similarity(a: str, b: str) -> float:
    """The share of their characters that the texts have in common, in order. 1 means equal.

    The work grows with the square of the length, so what lies past the limit counts as different.
    """
    a, b = normalize("NFC", a), normalize("NFC", b)  # an accent may be stored either way
    if a == b:
        return 1.0
    return Indel.similarity(a[:MAX_CHARACTERS], b[:MAX_CHARACTERS]) / (len(a) + len(b))
