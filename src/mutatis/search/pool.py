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


class Round(NamedTuple):
    asks: list[Ask]
    # Whether the model's answers so far make further rounds needless.
    settles: Callable[[Sequence[Candidate]], bool] = lambda _: True


def rounds(bench: Bench, model: ModelInfo, examples: int) -> list[Round]:
    matches, guided = tuple(bench.matches), model.architecture is not None
    closest = Ask("closest", matches[: min(1, examples)], guided=guided)
    several = Ask("several", matches[:examples], guided=guided)
    unaided = Ask("zero-shot", (), guided=guided)
    covering = Ask("complementary", complementary(bench.source, matches, examples), guided=guided)
    if model.architecture == "seq2seq":
        # Its encoder reads each prompt anew, and the guide draws on all matches anyway.
        return [
            Round([closest._replace(beams=BEAMS)], _any_sure),
            Round([unaided, covering], lambda pool: any(map(_is_sound, pool))),
            Round([unaided._replace(beams=BEAMS), covering._replace(beams=BEAMS)]),
        ]
    if model.architecture == "causal":
        # The model's own answer is cheap, since the two share their prompt.
        unguided = Ask("unguided", several.examples)
        return [
            Round([several, unguided], lambda pool: _any_sure(pool) or _all_agree(pool)),
            Round([covering, unaided]),
        ]
    return [Round([closest, covering], _all_agree), Round([unaided, several])]


def _any_sure(pool: Sequence[Candidate]) -> bool:
    return any((candidate.score or 0) >= SURE and _is_sound(candidate) for candidate in pool)


def _is_sound(candidate: Candidate) -> bool:
    return not (candidate.broken or any(f.check in PENALTIES for f in candidate.findings))


def _all_agree(pool: Sequence[Candidate]) -> bool:
    return len(pool) > 1 and all(c.text == pool[0].text and not c.findings for c in pool)


def pool_search(bench: Bench, model: ModelInfo, examples: int) -> Task[Outcome]:
    """A further round of calls is made only where the last leaves doubt."""
    near_copies = near_copy.NearCopies(bench.source, bench.matches)
    adopted = [bench.adopt(match) for match in bench.matches[:1]]
    written: list[Candidate] = []
    widest: dict[tuple[tuple[Match, ...], bool], int] = {}  # the beam that each prompt has had
    for asks, settles in rounds(bench, model, examples):
        calls = []
        for ask in asks:
            if ask.beams > widest.get((ask.examples, ask.guided), 0):
                widest[ask.examples, ask.guided] = ask.beams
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
