"""What a policy works with.

A policy is a generator. It reads as a plain loop over one segment, and pauses wherever it needs
the model or the estimator, so that the scheduler can serve many segments' needs in one batch.
"""

from collections.abc import Callable, Generator, Sequence
from contextlib import closing
from typing import Any, NamedTuple, Protocol, TypeVar, cast

from mutatis.errors import RequestError
from mutatis.types import Candidate, Match

T = TypeVar("T")
Task = Generator[list[Any], list[Any], T]  # yields needs, and is sent an answer to each


class Ask(NamedTuple):
    """A wish for the model's translation with these examples in the prompt."""

    origin: str
    examples: tuple[Match, ...]
    beams: int = 1
    guided: bool = False


class Outcome(NamedTuple):
    best: Candidate | None  # None where no candidate is whole
    candidates: tuple[Candidate, ...]
    stop: str


class Bench(Protocol):
    """One text on its way to a translation."""

    @property
    def source(self) -> str: ...

    @property
    def matches(self) -> Sequence[Match]: ...

    def generate(self, asks: Sequence[Ask]) -> Task[list[list[Candidate] | RequestError]]:
        """The checked candidates of each ask, or why there are none."""

    def adopt(self, match: Match) -> Candidate:
        """A match's own target, as a checked candidate."""

    def score(self, groups: Sequence[Sequence[Candidate]]) -> Task[list[list[Candidate]]]:
        """The candidates with scores. Each is compared with those of its own group only."""


Policy = Callable[[Bench], Task[Outcome]]


def noting(task: Task[T], needs: list[Any]) -> Task[T]:
    """The task, with everything that it asks for added to `needs`."""
    answers: Any = None
    with closing(task):
        while True:
            try:
                asked = task.send(answers)
            except StopIteration as finished:
                return cast(T, finished.value)
            needs += asked
            answers = yield asked


def together(tasks: Sequence[Task[T]]) -> Task[list[T]]:
    """Runs tasks side by side, as one."""
    results: dict[int, T] = {}
    answers: dict[int, Any] = dict.fromkeys(range(len(tasks)))
    while True:
        needs = {}
        for index, answer in answers.items():
            try:
                needs[index] = tasks[index].send(answer)
            except StopIteration as finished:
                results[index] = finished.value
        if not needs:
            return [results[index] for index in range(len(tasks))]
        replies = iter((yield [need for group in needs.values() for need in group]))
        answers = {index: [next(replies) for _ in group] for index, group in needs.items()}
