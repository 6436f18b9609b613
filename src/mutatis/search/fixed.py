"""The fixed methods: one prompt, one answer."""

from collections.abc import Sequence

from mutatis.errors import ContextError, RequestError
from mutatis.search.policy import Ask, Bench, Outcome, Task
from mutatis.types import Candidate, Match


def fitted(bench: Bench, ask: Ask) -> Task[list[Candidate]]:
    """The ask's candidates, with as many of its first examples as the context holds."""
    while True:
        (answer,) = yield from bench.generate([ask])
        if not isinstance(answer, RequestError):
            return answer
        if not (isinstance(answer, ContextError) and ask.examples):
            raise answer
        ask = ask._replace(examples=ask.examples[:-1])


def fixed_prompt(bench: Bench, examples: Sequence[Match]) -> Task[Outcome]:
    candidates = yield from fitted(bench, Ask("fixed", tuple(examples)))
    ((candidate,),) = yield from bench.score([candidates])
    stop = "fixed" if len(candidate.examples) == len(examples) else "context"
    return Outcome(None if candidate.broken else candidate, (candidate,), stop)
