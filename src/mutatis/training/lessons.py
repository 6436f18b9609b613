"""From a memory's pairs to prompts and answers, in the very form that translation uses."""

import random
from collections.abc import Callable, Iterable, Iterator, Sequence
from dataclasses import dataclass
from itertools import islice

from mutatis.checks import protect, split
from mutatis.errors import InputError
from mutatis.memory import Memory
from mutatis.memory.duplicates import duplicate_key, is_duplicate
from mutatis.prompts import Brief, Template
from mutatis.training.batches import Sample
from mutatis.training.holdout import hold_out, sample
from mutatis.types import Pair, Prompt, Segment

HELD_PAIRS = 500, 2000  # a hundredth of the memory, within these bounds; `adapt` learns from them
FEWEST_PAIRS = 20
SPARE_MATCHES = 16  # asked for beside those wanted, since duplicates are dropped
NO_EXAMPLE, ONE_EXAMPLE = 0.65, 0.28  # shares of the prompts; the rest have from 2 to K
RUNNER_UP = 0.15  # of the single examples are not the closest, as in a pool of candidates
RUNNERS_UP = 3


def split_pairs(memory: Memory, dev: Sequence[Pair] | None) -> tuple[list[Pair], list[Pair]]:
    """Distinct pairs to train on, and development pairs that share no side with any of them."""
    pairs = list({(pair.source, pair.target): pair for pair in memory}.values())
    if len(pairs) < FEWEST_PAIRS:
        raise InputError(f"the memory has {len(pairs)} distinct pairs; tuning needs {FEWEST_PAIRS}")
    count = sorted([*HELD_PAIRS, len(pairs) // 100])[1]
    if dev is None:
        _, dev = hold_out(pairs, lambda pair: pair.source, count)
    held = sample(dev, count)
    is_held = _among(held)
    pairs = [pair for pair in pairs if not is_held(pair.source, pair.target)]
    if not pairs or not held:
        raise InputError("no pairs are left to train on, or none to measure the result")
    return pairs, held


def _among(pairs: Sequence[Pair]) -> Callable[[str, str], bool]:
    sources = {duplicate_key(pair.source) for pair in pairs}
    targets = {duplicate_key(pair.target) for pair in pairs}
    return lambda source, target: (
        duplicate_key(source) in sources or duplicate_key(target) in targets
    )


def worth(pair: Pair) -> float:
    """What a pair teaches for its cost. A short one is nearly all template, and a copy is easy."""
    size = len(pair.target.encode())
    return (0.2 if pair.source == pair.target else 1.0) * min(1.0, 0.2 + size / 40)


@dataclass
class Lessons:
    memory: Memory
    held: Sequence[Pair]  # never shown as examples
    template: Template
    examples: int
    can_encode: Callable[[str], bool]
    encode: Callable[[Prompt, str], Sample | None]

    def samples(self, pairs: Iterable[Pair], chance: random.Random) -> list[Sample]:
        is_held = _among(self.held)
        found = []
        for pair in pairs:
            for part in _parts(pair):
                shown = self._examples(pair, part, chance, is_held)
                if encoded := self._sample(part, shown):
                    found.append(encoded)
        return found

    def _examples(
        self, whole: Pair, part: Pair, chance: random.Random, is_held: Callable[[str, str], bool]
    ) -> list[Pair]:
        """Mostly none: every count must be familiar, but an example costs as much as the pair."""
        draw = chance.random()
        if not self.examples or draw < NO_EXAMPLE:
            return []
        if self.examples > 1 and draw >= NO_EXAMPLE + ONE_EXAMPLE:
            skipped, count = 0, chance.randint(2, self.examples)
        else:
            skipped, count = chance.randint(1, RUNNERS_UP) * (chance.random() < RUNNER_UP), 1
        (matches,) = self.memory.retriever("auto").search(
            [part.source], skipped + count + SPARE_MATCHES
        )
        others = (
            Pair(match.source, match.target)
            for match in matches
            if not (is_duplicate(whole, match) or is_duplicate(part, match))
            and not is_held(match.source, match.target)
        )
        return list(islice(others, skipped, skipped + count))

    def _sample(self, part: Pair, examples: Sequence[Pair]) -> Sample | None:
        """Examples that do not fit are dropped, last first. A pair is never cut."""
        protected = protect(Segment(part.source), self.can_encode)
        answer = protected.example(part).target
        if any(finding.hard for finding in protected.restore(answer)[1]):
            return None  # it would teach the model to lose or invent placeholders
        brief = Brief(self.memory.source, self.memory.target, part.context)
        shown = [protected.example(example) for example in examples]
        for count in range(len(shown), -1, -1):
            prompt = self.template.render(protected.text, shown[:count], brief)
            if encoded := self.encode(prompt, self.template.answer(answer)):
                return encoded
        return None


def _parts(pair: Pair) -> Iterator[Pair]:
    """The pieces that a model would be asked for, if both sides fall into equally many."""
    sources, targets = split(Segment(pair.source)).parts, split(Segment(pair.target)).parts
    if len(sources) == len(targets):
        for source, target in zip(sources, targets, strict=True):
            yield Pair(source.text, target.text, pair.context)
