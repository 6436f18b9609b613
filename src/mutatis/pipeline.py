"""One segment's way to its translation: reuse, split, retrieve, search, join, check."""

import re
from collections.abc import Sequence
from contextlib import closing
from dataclasses import dataclass, replace
from itertools import accumulate, pairwise
from typing import NamedTuple

from mutatis.checks import Layout, split, split_around_placeholders, too_long
from mutatis.errors import BudgetError, ContextError, RequestError
from mutatis.memory import Memory
from mutatis.memory.duplicates import is_duplicate
from mutatis.methods import Method
from mutatis.quality.estimator import Place
from mutatis.retrieval.covering import covering_matches
from mutatis.reuse import reuse_exact
from mutatis.search.policy import Outcome, Task, together
from mutatis.types import Candidate, Finding, Match, Pair, Segment, Translation
from mutatis.workbench import Tools, Workbench

SHOWN_MATCHES = 3
SPARE_MATCHES = 24  # in place of those that are hidden
LOCAL = re.compile(r"%[-_]?[A-Za-z]|\d[.,/]\d")  # dates and numbers may need their local form
PIECEMEAL = Finding("piecemeal", "translated in pieces, since every whole try broke it", hard=False)
PIECEMEAL_SHARE = 0.5  # of the pieces' score: no piece saw the whole sentence


class Order(NamedTuple):
    """A segment to translate, and with what."""

    segment: Segment
    memory: Memory
    place: Place = Place()
    hidden: Pair | None = None  # kept out of the matches, with its duplicates


@dataclass(frozen=True)
class Pipeline:
    tools: Tools
    method: Method
    reuse: bool
    accept_above: float | None

    def translate(self, order: Order) -> Task[Translation]:
        segment = order.segment
        if excess := too_long(segment.text):
            error = f"the segment is too long: {excess}"
            return Translation(segment.text, "", None, "failed", error=error)
        may_reuse = self.reuse and not order.hidden
        if may_reuse and (reused := reuse_exact(segment, order.memory, self.tools.checker)):
            return reused
        layout = split(segment, self.tools.brief.target_language)
        if not layout.parts:
            return self._copy(segment, layout.join([]))
        found = [self.retrieve(order, part) for part in layout.parts]
        unfinished = Translation(segment.text, "", None, "failed", matches=_closest(found))
        try:
            orders = _divided(order, layout.parts)
            outcomes = yield from together(list(map(self._solve, orders, layout.parts, found)))
        except BudgetError as error:
            return replace(unfinished, stop="cap", error=str(error))
        except ContextError as error:
            return replace(unfinished, stop="context", error=f"the segment is too long: {error}")
        except RequestError as error:
            return replace(unfinished, error=str(error))
        return self._finish(unfinished, self._joined(segment, layout, outcomes))

    def _copy(self, segment: Segment, text: str) -> Translation:
        """For a segment that has nothing but codes, or that cannot be taken apart."""
        if faults := tuple(f for f in self.tools.checker.check(segment, text) if f.hard):
            error = faults[0].message
            return Translation(segment.text, "", None, "failed", findings=faults, error=error)
        return Translation(
            segment.text, text, None, "copied", needs_review=bool(LOCAL.search(text))
        )

    def retrieve(self, order: Order, part: Segment) -> list[Match]:
        if not self.method.retriever or not len(order.memory):
            return []
        retriever, wanted = order.memory.retriever(self.method.retriever), self.method.matches

        def search(query: str, k: int) -> list[Match]:
            if not order.hidden:
                return retriever.search([query], k)[0]
            (matches,) = retriever.search([query], k + SPARE_MATCHES)
            return [match for match in matches if not is_duplicate(order.hidden, match)][:k]

        return search(part.text, wanted) if wanted else covering_matches(part.text, search)

    def _search(self, order: Order, part: Segment, matches: Sequence[Match]) -> Task[Outcome]:
        with closing(Workbench(self.tools, part, matches, order.place)) as bench:
            return (yield from self.method.policy(bench))

    def _solve(self, order: Order, part: Segment, matches: Sequence[Match]) -> Task[Outcome]:
        """The search's outcome or, where all its candidates are broken, one that cannot be."""
        outcome = yield from self._search(order, part, matches)
        if outcome.best:
            return outcome
        layout = split_around_placeholders(part, self.tools.brief.target_language)
        pieces = yield from together([self._search(order, piece, ()) for piece in layout.parts])
        rescued = self._joined(part, layout, pieces).best
        if not rescued:
            return outcome
        rescued = replace(
            rescued,
            origin="piecemeal",
            score=(rescued.score or 0.0) * PIECEMEAL_SHARE,
            findings=(PIECEMEAL, *rescued.findings),
        )
        return Outcome(rescued, (*outcome.candidates, rescued), outcome.stop)

    def _joined(self, whole: Segment, layout: Layout, outcomes: Sequence[Outcome]) -> Outcome:
        """The outcome for a text, from those for its parts."""
        for outcome in outcomes:
            if not outcome.best:
                return outcome
        picks = [outcome.best for outcome in outcomes if outcome.best]
        text = layout.join([pick.text for pick in picks])
        if len(outcomes) == 1 and layout.parts[0] == whole and text == picks[0].text:
            return outcomes[0]
        found = self.tools.checker.check(whole, text)
        checked = {finding.check for finding in found}
        found += tuple(
            dict.fromkeys(f for p in picks for f in p.findings if f.check not in checked)
        )
        if len(outcomes) == 1:
            best = replace(picks[0], text=text, findings=found)
            tried = tuple(replace(c, text=layout.join([c.text])) for c in outcomes[0].candidates)
        else:
            score = min((pick.score or 0.0 for pick in picks), default=0.0)
            best = Candidate(text, "parts", score=score, findings=found)
            tried = (best,)
        stop = outcomes[0].stop if outcomes else "copied"
        return Outcome(None, (best,), stop) if best.broken else Outcome(best, tried, stop)

    def _finish(self, unfinished: Translation, outcome: Outcome) -> Translation:
        best = outcome.best
        if not best:
            faults = tuple(f for f in outcome.candidates[0].findings if f.hard)
            error = f"every candidate was broken: {faults[0].message}"
            return replace(unfinished, candidates=outcome.candidates, findings=faults, error=error)
        threshold = self.accept_above
        accepted = threshold is not None and (best.score or 0.0) >= threshold and not best.findings
        return replace(
            unfinished,
            text=best.text,
            score=best.score,
            stop=outcome.stop,
            candidates=outcome.candidates,
            examples=best.examples,
            findings=best.findings,
            needs_review=not accepted,
        )


def _divided(order: Order, parts: Sequence[Segment]) -> list[Order]:
    """The order once for each part, with that part's place."""
    ends = [0, *accumulate(len(part.text) for part in parts)]
    places = (Place(order.place.line, a / ends[-1], b / ends[-1]) for a, b in pairwise(ends))
    return [order._replace(place=place) for place in places]


def _closest(found: Sequence[Sequence[Match]]) -> tuple[Match, ...]:
    if len(found) == 1:
        return tuple(found[0][:SHOWN_MATCHES])
    return tuple(matches[0] for matches in found if matches)
