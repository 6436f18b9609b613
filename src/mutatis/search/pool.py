"""`auto`: a pool of candidates from different prompts, and the estimator's pick among them."""

from collections.abc import Callable, Sequence
from dataclasses import replace
from typing import NamedTuple

from mutatis.retrieval.covering import complementary
from mutatis.search import near_copy
from mutatis.search.fixed import fitted
from mutatis.search.policy import Ask, Bench, Outcome, Task, together
from mutatis.types import Candidate, Match, ModelInfo

BEAMS = 4
SURE = 35.0  # from this score on, other prompts seldom find anything better
PENALTIES = {"glossary": 25.0, near_copy.CHECK: 10.0}
SOFT_PENALTY = 5.0  # for any other warning


def guided_asks(bench: Bench, examples: int) -> list[Ask]:
    """Where the model takes the guide. It draws on all matches, so the prompts can be short."""
    matches = bench.matches
    return [
        Ask("closest", tuple(matches[: min(1, examples)]), BEAMS, guided=True),
        Ask("zero-shot", (), guided=True),
        Ask("complementary", complementary(bench.source, matches, examples), guided=True),
    ]


class _Round(NamedTuple):
    asks: list[Ask]
    settles: Callable[[Sequence[Candidate]], bool] = bool  # given the model's answers so far


def _guided_rounds(bench: Bench, examples: int) -> list[_Round]:
    closest, *others = guided_asks(bench, examples)
    return [
        _Round([closest], lambda pool: any((c.score or 0) >= SURE and _is_sound(c) for c in pool)),
        _Round(others, lambda pool: any(map(_is_sound, pool))),
        _Round([ask._replace(beams=BEAMS) for ask in others]),
    ]


def _plain_rounds(bench: Bench, examples: int) -> list[_Round]:
    """At most four calls."""
    matches = tuple(bench.matches)
    first = [
        Ask("closest", matches[: min(1, examples)]),
        Ask("complementary", complementary(bench.source, matches, examples)),
    ]
    second = [Ask("zero-shot", ()), Ask("several", matches[:examples])]
    return [_Round(first, _all_agree), _Round(second)]


def _is_sound(candidate: Candidate) -> bool:
    return not (candidate.broken or any(f.check in PENALTIES for f in candidate.findings))


def _all_agree(pool: Sequence[Candidate]) -> bool:
    return len(pool) > 1 and all(c.text == pool[0].text and not c.findings for c in pool)


def pool_search(bench: Bench, model: ModelInfo, examples: int) -> Task[Outcome]:
    """A further round of calls is made only where the last leaves doubt."""
    near_copies = near_copy.NearCopies(bench.source, bench.matches)
    adopted = [bench.adopt(match) for match in bench.matches[:1]]
    written: list[Candidate] = []
    widest: dict[tuple[Match, ...], int] = {}  # the beam that each prompt has had
    for asks, settles in (_guided_rounds if model.guides else _plain_rounds)(bench, examples):
        calls = []
        for ask in asks:
            if ask.beams > widest.get(ask.examples, 0):
                widest[ask.examples] = ask.beams
                calls.append(fitted(bench, ask))
        if not calls:
            continue
        written += [candidate for found in (yield from together(calls)) for candidate in found]
        pool = yield from _ranked(bench, [*written, *adopted], near_copies)
        if settles([candidate for candidate in pool if candidate.origin != "memory"]):
            break
    distinct: dict[str, Candidate] = {}
    for candidate in pool:
        distinct.setdefault(candidate.text, candidate)
    return Outcome(None if pool[0].broken else pool[0], tuple(distinct.values()), "pool")


def _ranked(
    bench: Bench, pool: Sequence[Candidate], near_copies: near_copy.NearCopies
) -> Task[list[Candidate]]:
    """The candidates with their scores, best first. The broken ones come last, and have none."""
    whole = [candidate for candidate in pool if not candidate.broken]
    (scored,) = (yield from bench.score([whole])) if whole else ([],)
    ranked = sorted(map(near_copies.flag, scored), key=_net_score, reverse=True)
    ranked = [replace(candidate, score=max(0.0, _net_score(candidate))) for candidate in ranked]
    return ranked + [candidate for candidate in pool if candidate.broken]


def _net_score(candidate: Candidate) -> float:
    penalty = sum(PENALTIES.get(finding.check, SOFT_PENALTY) for finding in candidate.findings)
    return (candidate.score or 0.0) - penalty
