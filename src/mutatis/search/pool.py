"""`auto`: a pool of candidates from different prompts, and the estimator's pick among them."""

from collections.abc import Sequence
from dataclasses import replace

from mutatis.retrieval.covering import complementary
from mutatis.search.fixed import fitted
from mutatis.search.policy import Ask, Bench, Outcome, Task, together
from mutatis.types import Candidate, Match, ModelInfo

GLOSSARY_PENALTY = 25.0
SOFT_PENALTY = 5.0


def guided_asks(bench: Bench, examples: int) -> list[Ask]:
    """Where the model takes the guide. It draws on all matches, so the prompts can be short."""
    matches = bench.matches
    several = complementary(bench.source, matches, examples)
    return [
        Ask("closest", tuple(matches[: min(1, examples)]), 4, guided=True),
        Ask("zero-shot", (), guided=True),
        Ask("complementary", several, guided=True),
    ]


def plain_rounds(bench: Bench, examples: int, beams: int) -> list[list[Ask]]:
    """At most four calls. The second round is for when the first one's answers differ."""
    matches = tuple(bench.matches)
    first = [
        Ask("closest", matches[: min(1, examples)], beams),
        Ask("complementary", complementary(bench.source, matches, examples)),
    ]
    return [first, [Ask("zero-shot", ()), Ask("several", matches[:examples])]]


def pool_search(bench: Bench, model: ModelInfo, examples: int) -> Task[Outcome]:
    if model.guides:
        rounds = [guided_asks(bench, examples)]
    else:
        rounds = plain_rounds(bench, examples, 4 if model.beams else 1)
    pool: list[Candidate] = []
    asked: dict[tuple[Match, ...], Ask] = {}
    for asks in rounds:
        new = [asked.setdefault(ask.examples, ask) for ask in asks if ask.examples not in asked]
        for candidates in (yield from together([fitted(bench, ask) for ask in new])):
            pool += candidates
        if _settled(pool):
            break
    if bench.matches:
        pool.append(bench.adopt(bench.matches[0]))
    whole = [candidate for candidate in pool if not candidate.broken]
    (scored,) = (yield from bench.score([whole])) if whole else ([],)
    ranked = sorted(map(_penalized, scored), key=lambda candidate: -(candidate.score or 0.0))
    distinct: dict[str, Candidate] = {}
    for candidate in (*ranked, *pool):
        distinct.setdefault(candidate.text, candidate)
    return Outcome(ranked[0] if ranked else None, tuple(distinct.values()), "pool")


def _settled(pool: Sequence[Candidate]) -> bool:
    return len(pool) > 1 and all(c.text == pool[0].text and not c.findings for c in pool)


def _penalized(candidate: Candidate) -> Candidate:
    penalty = sum(
        GLOSSARY_PENALTY if finding.check == "glossary" else SOFT_PENALTY
        for finding in candidate.findings
    )
    return replace(candidate, score=max(0.0, (candidate.score or 0.0) - penalty))
