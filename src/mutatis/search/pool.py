"""`auto`: a pool of candidates from different prompts, and the estimator's pick among them."""

from collections.abc import Sequence
from dataclasses import replace

from mutatis.retrieval.covering import complementary
from mutatis.search import near_copy
from mutatis.search.fixed import fitted
from mutatis.search.policy import Ask, Bench, Outcome, Task, together
from mutatis.types import Candidate, Match, ModelInfo

BEAMS = 4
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


def _guided_rounds(bench: Bench, examples: int) -> list[list[Ask]]:
    first = guided_asks(bench, examples)
    return [first, [ask._replace(beams=BEAMS) for ask in first]]


def _plain_rounds(bench: Bench, examples: int) -> list[list[Ask]]:
    """At most four calls."""
    matches = tuple(bench.matches)
    first = [
        Ask("closest", matches[: min(1, examples)]),
        Ask("complementary", complementary(bench.source, matches, examples)),
    ]
    return [first, [Ask("zero-shot", ()), Ask("several", matches[:examples])]]


def _one_is_sound(pool: Sequence[Candidate]) -> bool:
    return any(not (c.broken or any(f.check in PENALTIES for f in c.findings)) for c in pool)


def _all_agree(pool: Sequence[Candidate]) -> bool:
    return len(pool) > 1 and all(c.text == pool[0].text and not c.findings for c in pool)


def pool_search(bench: Bench, model: ModelInfo, examples: int) -> Task[Outcome]:
    """The second round of calls is made only where the first leaves doubt."""
    rounds, settled = (
        (_guided_rounds, _one_is_sound) if model.guides else (_plain_rounds, _all_agree)
    )
    flag = near_copy.NearCopies(bench.source, bench.matches).flag
    pool: list[Candidate] = []
    widest: dict[tuple[Match, ...], int] = {}  # the beam that each prompt has had
    for asks in rounds(bench, examples):
        calls = []
        for ask in asks:
            if ask.beams > widest.get(ask.examples, 0):
                widest[ask.examples] = ask.beams
                calls.append(fitted(bench, ask))
        pool += [candidate for found in (yield from together(calls)) for candidate in found]
        if settled(list(map(flag, pool))):
            break
    if bench.matches:
        pool.append(bench.adopt(bench.matches[0]))
    whole = [candidate for candidate in pool if not candidate.broken]
    (scored,) = (yield from bench.score([whole])) if whole else ([],)
    ranked = sorted(map(flag, scored), key=_net_score, reverse=True)
    ranked = [replace(candidate, score=max(0.0, _net_score(candidate))) for candidate in ranked]
    distinct: dict[str, Candidate] = {}
    for candidate in (*ranked, *pool):
        distinct.setdefault(candidate.text, candidate)
    return Outcome(ranked[0] if ranked else None, tuple(distinct.values()), "pool")


def _net_score(candidate: Candidate) -> float:
    penalty = sum(PENALTIES.get(finding.check, SOFT_PENALTY) for finding in candidate.findings)
    return (candidate.score or 0.0) - penalty
