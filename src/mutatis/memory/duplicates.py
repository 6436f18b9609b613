"""When two pairs count as the same, so that a held-out pair cannot be found in disguise."""

import unicodedata

import regex

from mutatis.types import Match, Pair

_IGNORED = regex.compile(r"[^\p{L}\p{M}\p{N}]+")


def duplicate_key(text: str) -> str:
    """The text without case, punctuation and space. One with nothing else keeps its signs."""
    text = unicodedata.normalize("NFKC", text).casefold()
    return _IGNORED.sub("", text) or "".join(text.split())


def is_duplicate(pair: Pair, match: Match | Pair) -> bool:
    """Whether their sources or their targets have the same key."""
    sides = (pair.source, match.source), (pair.target, match.target)
    return any(duplicate_key(ours) == duplicate_key(theirs) for ours, theirs in sides)
