"""Algorithm 1 of the first paper: add one example at a time while the estimate improves."""

from collections.abc import Sequence
from dataclasses import dataclass

from mutatis.errors import ContextError, RequestError
from mutatis.search.policy import Ask, Bench, Outcome, Task
from mutatis.types import Candidate, Match

PERFECT = 100.0


@dataclass
class Progress:
    """The search's state. A broken candidate has no score, and counts as no improvement."""

    patience: int
    steps: int = 0
    best_step: int | None = None
    best_score: float = float("-inf")
    stale: int = 0

    def record(self, score: float | None) -> None:
        if score is not None and score > self.best_score:
            self.best_step, self.best_score, self.stale = self.steps, score, 0
        else:
            self.stale += 1
        self.steps += 1

    @property
    def stop(self) -> str | None:
        if self.best_score >= PERFECT:
            return "perfect"
        return "patience" if self.stale >= self.patience else None


def replay(scores: Sequence[float | None], patience: int) -> int | None:
    """The index of the step that wins at this patience, from the scores of a full trace."""
    progress = Progress(patience)
    for score in scores:
        progress.record(score)
        if progress.stop:
            break
    return progress.best_step


def prefix_search(
    bench: Bench, ranked: Sequence[Match], patience: int, look_ahead: bool
) -> Task[Outcome]:
    """With `look_ahead`, the steps that patience will surely reach are asked for at once."""
    steps = [Ask(f"step-{k}", tuple(ranked[:k])) for k in range(1, len(ranked) + 1)]
    steps = steps or [Ask("zero-shot", ())]
    progress, tried = Progress(patience), list[Candidate]()
    stop = None
    while not stop:
        sure = patience - progress.stale if look_ahead else 1
        answers = yield from bench.generate(steps[len(tried) : len(tried) + sure])
        failure = next((a for a in answers if isinstance(a, RequestError)), None)
        before = answers[: answers.index(failure)] if failure else answers
        # A score must not change when later candidates arrive, so each stands alone.
        for (candidate,) in (yield from bench.score([a for a in before if isinstance(a, list)])):
            tried.append(candidate)
            progress.record(None if candidate.broken else candidate.score)
            if stop := progress.stop:
                break
        if stop:
            break
        if isinstance(failure, ContextError) and tried:
            stop = "context"
        elif isinstance(failure, ContextError) and steps[0].examples:
            return (yield from prefix_search(bench, (), patience, look_ahead))._replace(
                stop="context"
            )
        elif failure:
            raise failure
        elif len(tried) == len(steps):
            stop = "examples"
    best = None if progress.best_step is None else tried[progress.best_step]
    return Outcome(best, tuple(tried), stop)
