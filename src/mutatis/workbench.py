"""Between a policy and the model: protects a text, prompts with it, and checks what comes back."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import cached_property
from itertools import count

from mutatis.checks import Checker, protect
from mutatis.errors import BudgetError, RequestError
from mutatis.prompts import Brief, Template
from mutatis.protocols import Backend
from mutatis.quality.estimator import Case, Place
from mutatis.retrieval.similarity import similarity
from mutatis.search.policy import Ask, Task
from mutatis.types import (
    Candidate,
    Completion,
    Finding,
    GuideFile,
    Match,
    Output,
    Pair,
    Request,
    Segment,
    Term,
)

TRUNCATED = Finding("truncation", "the model was stopped at its token limit", hard=True)
_sessions = count(1)


@dataclass(frozen=True)
class Tools:
    """What is the same for every segment."""

    backend: Backend
    template: Template
    checker: Checker
    brief: Brief
    guide: GuideFile | None


class Workbench:
    def __init__(self, tools: Tools, part: Segment, matches: Sequence[Match], place: Place) -> None:
        self.source = part.text
        self.matches = matches
        self._tools = tools
        self._part = part
        self._place = place
        self._session = next(_sessions)
        self._protected = protect(part, tools.backend.can_encode)
        self._shown: dict[Match | Pair, Pair] = {}
        self._judged: dict[str, tuple[str, tuple[Finding, ...]]] = {}
        terms = [self._show_term(term) for term in tools.checker.terms(part.text)]
        self._brief = replace(tools.brief, context=part.context, notes=part.notes, terms=terms)

    def show(self, match: Match | Pair) -> Pair:
        if match not in self._shown:
            self._shown[match] = self._protected.example(Pair(match.source, match.target))
        return self._shown[match]

    def _show_term(self, term: Term) -> Term:
        pair = self.show(Pair(term.source, term.target))
        return Term(pair.source, pair.target, term.note)

    @cached_property
    def _evidence(self) -> tuple[Match, ...]:
        pairs: list[Pair | Term] = [*map(self.show, self.matches), *self._brief.terms]
        text = self._protected.text
        return tuple(Match(p.source, p.target, 100 * similarity(text, p.source)) for p in pairs)

    def request(self, ask: Ask) -> Request:
        template, text = self._tools.template, self._protected.text
        examples = [self.show(match) for match in ask.examples]
        return Request(
            prompt=template.render(text, examples, self._brief),
            source=text,
            stop=template.stop,
            beams=ask.beams,
            guide=self._tools.guide if ask.guided else None,
            evidence=self._evidence if ask.guided else (),
            drafts=tuple(map(template.answer, [*(pair.target for pair in examples[:4]), text])),
            session=self._session,
        )

    def generate(self, asks: Sequence[Ask]) -> Task[list[list[Candidate] | RequestError]]:
        answers = yield from self._call([self.request(ask) for ask in asks])
        return [
            answer
            if isinstance(answer, RequestError)
            else [self._candidate(ask, rank, output) for rank, output in enumerate(answer.outputs)]
            for ask, answer in zip(asks, answers, strict=True)
        ]

    def _call(self, requests: list[Request]) -> Task[list[Completion | RequestError]]:
        answers = yield requests
        for answer in answers:
            if isinstance(answer, BudgetError):  # half a search must not pass for a whole one
                raise answer
        return answers

    def _candidate(self, ask: Ask, rank: int, output: Output) -> Candidate:
        if output.text not in self._judged:
            text, findings = self._protected.restore(output.text)
            self._judged[output.text] = text, findings + self._tools.checker.check(self._part, text)
        text, findings = self._judged[output.text]
        return Candidate(
            text,
            origin=f"{ask.origin}/{rank + 1}" if rank else ask.origin,
            examples=ask.examples,
            logprob=output.logprob,
            guided=ask.guided,
            findings=(TRUNCATED, *findings) if output.truncated else findings,
        )

    def adopt(self, match: Match) -> Candidate:
        return self._candidate(Ask("memory", ()), 0, Output(self.show(match).target))

    def score(self, groups: Sequence[Sequence[Candidate]]) -> Task[list[list[Candidate]]]:
        scores = yield [Case(self.source, self.matches, group, self._place) for group in groups]
        return [
            [replace(candidate, score=score) for candidate, score in zip(group, row, strict=True)]
            for group, row in zip(groups, scores, strict=True)
        ]

    def close(self) -> None:
        self._tools.backend.release(self._session)
