"""The typical fault: a near match's translation, taken over although the source differs.

Such a candidate is fluent and mostly right, so an estimator that learned from BLEU likes it. For a
reader it is the worst kind of error.
"""

from collections.abc import Sequence
from dataclasses import replace

from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import words
from mutatis.types import Candidate, Finding, Match

CHECK = "near-copy"
NEAR = 0.6
SAME_WORD = 0.75
SHORTEST_WORD = 4


class NearCopies:
    def __init__(self, source: str, matches: Sequence[Match]) -> None:
        self._source, self._words = source, set(words(source))
        self._pairs = [(m, set(words(m.source)), set(words(m.target))) for m in matches]
        if any(known == self._words for _, known, _ in self._pairs):
            self._pairs = []  # the memory has these very words, so its wording is right

    def flag(self, candidate: Candidate) -> Candidate:
        """The candidate, with a warning if it is a near copy."""
        written = set(words(candidate.text))
        for match, known, target in self._pairs:
            if written == target or (written < target and self._lacks_a_word(match, known)):
                message = f"it may only repeat the translation of '{match.source[:100]}'"
                findings = (*candidate.findings, Finding(CHECK, message, hard=False))
                return replace(candidate, findings=findings)
        return candidate

    def _lacks_a_word(self, match: Match, known: set[str]) -> bool:
        """Whether the source says something that this near match does not."""
        return similarity(self._source, match.source) >= NEAR and any(
            not any(word in other or similarity(word, other) >= SAME_WORD for other in known)
            for word in self._words - known
            if len(word) >= SHORTEST_WORD or word.isdigit()
        )
