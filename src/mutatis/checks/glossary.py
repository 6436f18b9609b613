"""Finding glossary terms in a text, inflected or not, without a pass over the glossary."""

import re
import unicodedata
from collections.abc import Iterable, Sequence

from mutatis.types import Term

_LONGEST_ENDING = 3
_SHORT_ENDINGS = ("s", "es", "e", "en", "n")
_UNSPACED = "\u0e00-\u0eff\u1000-\u109f\u1780-\u17ff\u2e80-\ua4cf\uac00-\ud7af\uf900-\ufaff"
_WORDS = re.compile(rf"[{_UNSPACED}]|(?:[^\W_{_UNSPACED}]|[\u0900-\u0dff])+[+#]*")
_ACCENTS = re.compile("[\u0300-\u036f]")


class Glossary:
    """Terms indexed by the stem of their first word. A term with no target is ignored."""

    def __init__(self, terms: Iterable[Term]) -> None:
        self._index: dict[tuple[str, str], list[tuple[list[str], Term]]] = {}
        for term in dict.fromkeys(terms):
            if term.target.strip() and (words := _words(term.source)):
                second = words[1][0] if len(words) > 1 else ""
                self._index.setdefault((_stem(words[0]), second), []).append((words, term))

    def __bool__(self) -> bool:
        return bool(self._index)

    def find(self, text: str) -> tuple[Term, ...]:
        """The terms in the text. Where they overlap, the longest wins, then the closest."""
        words = _words(text)
        found: dict[Term, None] = {}
        position = 0
        while position < len(words):
            hits = [
                (
                    (len(term_words), term_words == words[position : position + len(term_words)]),
                    term,
                )
                for term_words, term in self._starting_like(words[position : position + 2])
                if _matches(term_words, words[position : position + len(term_words)])
                and (not _is_acronym(term) or term.source in text)
            ]
            best = max((rank for rank, _ in hits), default=(1, False))
            found.update((term, None) for rank, term in hits if rank == best)
            position += best[0]
        return tuple(found)

    def _starting_like(self, words: list[str]) -> Iterable[tuple[list[str], Term]]:
        first = words[0]
        for length in range(max(1, len(first) - _LONGEST_ENDING - 1), len(first) + 1):
            for second in ("", *(word[0] for word in words[1:])):
                yield from self._index.get((first[:length], second), ())


def is_used(term: Term, translation: str) -> bool:
    """Whether the term's target is there, in any inflection, word order or compound."""
    text = "".join(_words(translation))
    stems = [word[: max(3, len(word) - 2)] for word in _words(term.target)]
    if stems and all(len(stem) == 1 for stem in stems):
        return "".join(stems) in text
    return all(stem in text for stem in stems)


def _words(text: str) -> list[str]:
    bare = _ACCENTS.sub("", unicodedata.normalize("NFD", text.casefold()))
    return _WORDS.findall(unicodedata.normalize("NFC", bare))


def _stem(word: str) -> str:
    """The word without a last vowel, which endings replace: library, libraries."""
    return word[:-1] if len(word) > 4 and word[-1] in "aeiouyаеиоыья" else word


def _matches(term_words: Sequence[str], words: Sequence[str]) -> bool:
    return len(term_words) == len(words) and all(map(_is_form_of, term_words, words))


def _is_form_of(base: str, word: str) -> bool:
    if len(base) <= 3:  # `car` is not in `card`
        return word == base or (len(base) == 3 and word.removeprefix(base) in _SHORT_ENDINGS)
    stem = _stem(base)
    return word.startswith(stem) and len(word) - len(stem) <= _LONGEST_ENDING


def _is_acronym(term: Term) -> bool:
    """`IT` is not `it`."""
    return len(term.source) <= 4 and term.source.isupper()
