"""`auto`: a pool of candidates from different prompts, and the estimator's pick among them."""

from dataclasses import replace

from mutatis.search.fixed import fitted
from mutatis.search.policy import Ask, Bench, Outcome, Task, together
from mutatis.types import Candidate

GLOSSARY_PENALTY = 25.0
SOFT_PENALTY = 5.0


def pool_search(bench: Bench, examples: int, beams: bool) -> Task[Outcome]:
    matches = tuple(bench.matches)
    asks = [Ask("best", matches[:1], 4 if beams else 1)]
    if matches:
        asks += [Ask("zero-shot", ()), Ask("several", matches[:examples])]
        asks += [Ask("second", matches[1:2])]
    answers = yield from together([fitted(bench, ask) for ask in asks])
    pool = [candidate for answer in answers for candidate in answer]
    if matches:
        pool.append(bench.adopt(matches[0]))
    whole = [candidate for candidate in pool if not candidate.broken]
    if not whole:
        return Outcome(None, tuple(pool), "pool")
    (scored,) = yield from bench.score([whole])
    ranked = sorted(map(_penalized, scored), key=lambda candidate: -(candidate.score or 0.0))
    return Outcome(ranked[0], (*ranked, *(c for c in pool if c.broken)), "pool")


def _penalized(candidate: Candidate) -> Candidate:
    penalty = sum(
        GLOSSARY_PENALTY if finding.check == "glossary" else SOFT_PENALTY
        for finding in candidate.findings
    )
    return replace(candidate, score=max(0.0, (candidate.score or 0.0) - penalty))
