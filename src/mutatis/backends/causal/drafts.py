"""Guessing an answer's next tokens, so that one pass can check several."""

from collections import defaultdict
from collections.abc import Iterator, Sequence
from dataclasses import dataclass, field
from itertools import cycle, islice
from typing import Literal

from mutatis.backends.causal.answer import Answer

Origin = Literal["sibling", "draft", "own", "prompt"]
ANSWERS = ("sibling", "draft")  # texts that are whole answers themselves
LONGEST_MATCH = 6  # a longer one says no more
PLACES_TRIED = 8  # in each text


@dataclass(frozen=True, slots=True)
class Guess:
    tokens: Sequence[int] = ()
    origin: Origin = "draft"
    matched: int = 0  # tokens before the guess on which its text and the answer agree


@dataclass(slots=True)
class _Tally:
    right: int = 0
    tried: int = 0


@dataclass
class Drafter:
    """Copies from the text that best matches the answer's end, as far as that has been paying."""

    _tallies: dict[tuple[Origin, int], _Tally] = field(default_factory=lambda: defaultdict(_Tally))

    def guess(
        self, answer: Answer, siblings: Sequence[Sequence[int]], threshold: float, most: int
    ) -> Guess:
        """Tokens that are all right with a chance above `threshold`. Siblings come newest first."""
        texts: list[tuple[Origin, Sequence[int]]] = [("sibling", text) for text in siblings]
        texts += [("draft", text) for text in answer.drafts]
        texts += [("own", answer.tokens), ("prompt", answer.prompt)]
        places = [
            (origin, matched, text, start)
            for origin, text in texts
            for matched, start in _alignments(answer.tokens, text, origin in ANSWERS)
        ]
        if not places:
            return Guess()
        origin, matched, text, start = max(places, key=lambda place: self._chance(*place[:2]))
        # An answer that repeats itself is likely in a loop, which goes on past the text's end.
        following = cycle(text[start:]) if origin == "own" else text[start : start + most]
        tokens = list(islice(following, min(most, answer.limit - len(answer.tokens) - 1)))
        length, chance = 0, self._chance(origin, matched)
        while length < len(tokens) and chance > threshold:
            length += 1
            chance *= self._chance(origin, matched + length)
        if origin in ANSWERS and start + length == len(text) and length:
            length -= 1  # probably the end token, which needs no pass of its own
        return Guess(tokens[:length], origin, matched)

    def record(self, guess: Guess, accepted: int) -> None:
        for index in range(min(accepted + 1, len(guess.tokens))):
            tally = self._tally(guess.origin, guess.matched + index)
            tally.tried += 1
            tally.right += index < accepted

    def _chance(self, origin: Origin, matched: int) -> float:
        tally = self._tally(origin, matched)
        prior = min(matched, LONGEST_MATCH)  # until there are trials, longer matches seem safer
        return (tally.right + prior) / (tally.tried + prior + 2)

    def _tally(self, origin: Origin, matched: int) -> _Tally:
        return self._tallies[origin, min(matched, LONGEST_MATCH)]


def _alignments(
    answer: Sequence[int], text: Sequence[int], is_answer: bool
) -> Iterator[tuple[int, int]]:
    """(Tokens matched, index in the text) wherever the text goes on from the answer's end."""
    if is_answer and len(text) > len(answer) and list(text[: len(answer)]) == answer:
        yield LONGEST_MATCH, len(answer)
    elif answer:
        ends = (end for end in range(len(text) - 1, 0, -1) if text[end - 1] == answer[-1])
        for end in islice(ends, PLACES_TRIED):
            matched, most = 1, min(end, len(answer), LONGEST_MATCH)
            while matched < most and text[end - matched - 1] == answer[-matched - 1]:
                matched += 1
            yield matched, end
