"""The closest matches, and then pairs that hold the words which those lack."""

from collections import Counter
from collections.abc import Callable, Iterator, Sequence
from dataclasses import replace

from mutatis.retrieval.similarity import similarity
from mutatis.retrieval.tokens import words
from mutatis.types import Match

CLOSEST = 12
POOL = 60
WITNESSES = 3  # pairs wanted for each word: fewer cannot tell its translation from its neighbours'
MOST = 48
SHORTEST_PART = 4
LONGEST_WORD = 30
CLOSE_CORRECTION = 55  # similarity from which a correction counts as the same kind of sentence
OUTRANKED = 25  # unless an older pair is this much closer


Search = Callable[[str, int], list[Match]]


def covering_matches(text: str, search: Search) -> list[Match]:
    asked = list(dict.fromkeys(words(text)))
    closest = search(text, POOL)
    if correction := _close_correction(closest):
        settled = set(words(correction.source)).intersection(asked)
        search = _without(search, settled)
        # Pairs for the correction's other words show which part of its target is not wanted here.
        asked = [w for w in dict.fromkeys([*asked, *words(correction.source)]) if w not in settled]
        closest = [correction, *(_scored(text, match) for match in search(text, CLOSEST))]
    chosen: dict[tuple[str, str], Match] = {}
    seen: Counter[str] = Counter()
    for match in closest:
        held = set(words(match.source)).intersection(asked)
        if len(chosen) < CLOSEST or any(seen[word] < WITNESSES for word in held):
            chosen[match.source, match.target] = match
            seen.update(held)
    # Short pairs say most about a word, and a search for the word alone finds those.
    for word in sorted(asked, key=seen.__getitem__):
        if len(chosen) >= MOST or seen[word] > 2 * WITNESSES:
            break
        if len(word) >= SHORTEST_PART and word.isalpha():
            for match in search(word, WITNESSES) or _for_parts(word, search):
                chosen.setdefault((match.source, match.target), _scored(text, match))
    return list(chosen.values())[:MOST]


def _scored(text: str, match: Match) -> Match:
    """A match that was found for some of the text's words, scored against all of it."""
    return replace(match, score=100 * similarity(text, match.source))


def _close_correction(matches: Sequence[Match]) -> Match | None:
    least = max(CLOSE_CORRECTION, max((match.score for match in matches), default=0) - OUTRANKED)
    return next((match for match in matches if match.corrected and match.score >= least), None)


def _without(search: Search, settled: set[str]) -> Search:
    """On the words that a close correction covers, older pairs get no say, lest they win."""

    def others(text: str, count: int) -> list[Match]:
        found = search(" ".join(word for word in words(text) if word not in settled), POOL)
        return [match for match in found if settled.isdisjoint(words(match.source))][:count]

    return others


def _for_parts(word: str, search: Search) -> Iterator[Match]:
    """For an unknown compound or inflection: pairs with its longest known start, and end."""
    sizes = range(min(len(word) - 1, LONGEST_WORD), SHORTEST_PART - 1, -1)
    for parts in ([word[:size] for size in sizes], [word[-size:] for size in sizes]):
        yield from next(filter(None, (search(part, WITNESSES) for part in parts)), ())


def complementary(text: str, matches: Sequence[Match], count: int) -> tuple[Match, ...]:
    """The closest match, then those that add most of the text's other words for their length."""
    chosen = list(matches[: min(1, count)])
    held = {match: set(words(match.source)) for match in matches}
    lacking = set(words(text)).difference(*(held[match] for match in chosen))

    def gain(match: Match) -> float:
        return sum(map(len, lacking & held[match])) / (len(match.source) + len(text) / 2 + 10)

    while len(chosen) < count and (best := max(matches, key=gain, default=None)) and gain(best):
        chosen.append(best)
        lacking -= held[best]
    return tuple(chosen)
