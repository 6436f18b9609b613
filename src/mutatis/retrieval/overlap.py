"""The order of examples in the first paper's mode 2."""

from collections.abc import Sequence

from mutatis.retrieval.tokens import MAX_CHARACTERS
from mutatis.types import Match


def by_unigram_overlap(query: str, matches: Sequence[Match]) -> list[Match]:
    """Matches that share more distinct words with the query come first; ties keep their order."""
    wanted = _unigrams(query)
    return sorted(matches, key=lambda match: -len(wanted & _unigrams(match.source)))


def _unigrams(text: str) -> set[str]:
    from nltk.tokenize import word_tokenize

    # Without `preserve_line`, NLTK wants to download its sentence splitter.
    return set(word_tokenize(text[:MAX_CHARACTERS], preserve_line=True))
