"""The way to the model: stored answers first, each question once, and every token counted."""

from collections.abc import Iterable, Sequence
from concurrent.futures import Future
from dataclasses import asdict, dataclass

from mutatis.answers import AnswerStore
from mutatis.backends.limits import answer_limit, estimate_tokens, prompt_tokens
from mutatis.errors import BudgetError
from mutatis.protocols import Backend
from mutatis.types import Completion, Request


@dataclass
class Usage:
    """What a translator has done so far."""

    segments: int = 0
    reused: int = 0  # exact matches from the memory
    repeated: int = 0  # segments that stood earlier in the same input
    calls: int = 0
    stored: int = 0  # answers that an earlier run had paid for
    prompt_tokens: int = 0
    completion_tokens: int = 0

    @property
    def tokens(self) -> int:
        return self.prompt_tokens + self.completion_tokens

    def add(self, other: "Usage") -> None:
        for name, count in asdict(other).items():
            setattr(self, name, getattr(self, name) + count)


def _most_tokens(request: Request) -> int:
    return prompt_tokens(request) + request.beams * answer_limit(estimate_tokens(request.source))


class Caller:
    def __init__(self, backend: Backend, store: AnswerStore | None, cap: int | None) -> None:
        self.backend = backend
        self.usage = Usage()
        self._store = store
        self._cap = cap
        self._capped = False
        self._open: dict[tuple[object, ...], tuple[Request, Future[Completion]]] = {}

    @property
    def open_calls(self) -> list[Future[Completion]]:
        return [future for _, future in self._open.values()]

    def has_room(self, unsent: Sequence[Request]) -> bool:
        """Whether to start another segment. Near the cap, few run at once, so that they finish."""
        if len(self._open) + len(unsent) >= self.backend.info.slots:
            return False
        return self._cap is None or 4 * self._reserved(unsent) <= self._cap - self.usage.tokens

    def _reserved(self, unsent: Iterable[Request]) -> int:
        sent = (request for request, _ in self._open.values())
        return sum(map(_most_tokens, (*sent, *unsent)))

    def call(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        known: dict[tuple[object, ...], Future[Completion]] = {}
        new: dict[tuple[object, ...], Request] = {}
        for request in requests:
            question = request.question
            if question in known or question in new or question in self._open:
                continue
            if stored := self._store and self._store.get(request):
                self.usage.stored += 1
                known[question] = Future()
                known[question].set_result(stored)
            elif self._would_pass_cap([*new.values(), request]):
                known[question] = Future()
                known[question].set_exception(BudgetError("the cap on tokens was reached"))
            else:
                new[question] = request
        if new:
            futures = self.backend.submit(list(new.values()))
            self._open.update(zip(new, zip(new.values(), futures, strict=True), strict=True))
        return [known.get(r.question) or self._open[r.question][1] for r in requests]

    def _would_pass_cap(self, unsent: Sequence[Request]) -> bool:
        if self._cap is not None and not self._capped:
            self._capped = self.usage.tokens + self._reserved(unsent) > self._cap
        return self._capped

    def forget(self, requests: Sequence[Request]) -> None:
        if self._store:
            self._store.forget(requests)

    def collect(self) -> None:
        """Counts and stores the answers that have arrived."""
        answered = []
        for question, (request, future) in list(self._open.items()):
            if future.done():
                del self._open[question]
                if not future.cancelled() and future.exception() is None:
                    answered.append((request, future.result()))
        for _, completion in answered:
            self.usage.calls += 1
            self.usage.prompt_tokens += completion.prompt_tokens
            self.usage.completion_tokens += completion.completion_tokens
        if self._store:
            # An empty answer may be a server's passing fault, which a rerun should get past.
            self._store.put([pair for pair in answered if any(o.text for o in pair[1].outputs)])
