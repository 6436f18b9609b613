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
    chosen: dict[tuple[str, str], Match] = {}
    seen: Counter[str] = Counter()
    for match in search(text, POOL):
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
                scored = replace(match, score=100 * similarity(text, match.source))
                chosen.setdefault((match.source, match.target), scored)
    return _under_corrections(list(chosen.values())[:MOST], set(asked))


def _under_corrections(matches: list[Match], asked: set[str]) -> list[Match]:
    """On the words that a close correction covers, older pairs get no say, lest they win."""
    least = max(CLOSE_CORRECTION, max((match.score for match in matches), default=0) - OUTRANKED)
    corrections = [match for match in matches if match.corrected and match.score >= least]
    if not corrections:
        return matches
    settled = asked.intersection(words(corrections[0].source))
    return corrections[:1] + [m for m in matches if settled.isdisjoint(words(m.source))]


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
