"""The only loop: it starts tasks while the model has free slots, and batches their needs."""

from collections import deque
from concurrent.futures import FIRST_COMPLETED, Future, InvalidStateError, wait
from contextlib import suppress
from dataclasses import dataclass, field
from typing import Any

from mutatis.calls import Caller
from mutatis.errors import BudgetError, RequestError
from mutatis.quality.estimator import Case, Estimator
from mutatis.search.policy import T, Task
from mutatis.types import Completion, Request

POLL_SECONDS = 0.02  # how long a slow server can keep newly added tasks waiting
STARTS_PER_STEP = 1024  # tasks that need no model take no slot, and must not make a step endless


@dataclass(eq=False)
class _Job:
    task: Task[Any]
    result: Future[Any]
    needs: list[Request | Case] = field(default_factory=list)
    calls: list[Future[Completion]] | None = None  # None until the needs are sent

    @property
    def requests(self) -> list[Request]:
        return [need for need in self.needs if isinstance(need, Request)]

    @property
    def answered(self) -> bool:
        return not self.requests or (self.calls is not None and all(c.done() for c in self.calls))


class Scheduler:
    def __init__(self, caller: Caller, estimator: Estimator) -> None:
        self._caller = caller
        self._estimator = estimator
        self._waiting: deque[_Job] = deque()
        self._active: list[_Job] = []

    @property
    def busy(self) -> bool:
        return bool(self._waiting or self._active)

    def add(self, task: Task[T]) -> Future[T]:
        """Safe from any thread. Cancelling the future drops the task."""
        job = _Job(task, Future())
        self._waiting.append(job)
        return job.result

    def step(self) -> None:
        """Makes one round of calls. After an error, the tasks under way have failed with it."""
        try:
            self._drop_finished()
            self._start_waiting()
            self._send()
            if not any(job.answered for job in self._active):
                wait(self._caller.open_calls, POLL_SECONDS, FIRST_COMPLETED)
            self._caller.collect()
            while ready := [job for job in self._active if job.answered]:
                self._answer(ready)
                self._drop_finished()
            self._caller.collect()
        except BaseException as error:
            for job in self._active:
                with suppress(InvalidStateError):
                    job.result.set_exception(error)
            self._drop_finished()
            raise

    def _drop_finished(self) -> None:
        jobs, self._active = self._active, []
        for job in jobs:
            if job.result.done():
                job.task.close()
            else:
                self._active.append(job)

    def _start_waiting(self) -> None:
        unsent = [r for job in self._active if job.calls is None for r in job.requests]
        for _ in range(STARTS_PER_STEP):
            if not self._waiting or (self._active and not self._caller.has_room(unsent)):
                break
            job = self._waiting.popleft()
            if not job.result.cancelled():
                self._active.append(job)
                self._resume(job, None)
                unsent += job.requests
        self._drop_finished()

    def _send(self) -> None:
        jobs = [job for job in self._active if job.calls is None]
        calls = iter(self._caller.call([request for job in jobs for request in job.requests]))
        for job in jobs:
            job.calls = [next(calls) for _ in job.requests]

    def _answer(self, jobs: list[_Job]) -> None:
        cases = [need for job in jobs for need in job.needs if isinstance(need, Case)]
        scores = iter(self._estimator.score(cases) if cases else ())
        for job in jobs:
            results = map(_result, job.calls or ())
            self._resume(job, [next(scores if isinstance(n, Case) else results) for n in job.needs])

    def _resume(self, job: _Job, answers: Any) -> None:
        job.needs, job.calls = [], None
        try:
            job.needs = job.task.send(answers)
        except StopIteration as finished:
            with suppress(InvalidStateError):  # cancelled meanwhile
                job.result.set_result(finished.value)


def _result(call: Future[Completion]) -> Completion | RequestError | BudgetError:
    try:
        return call.result()
    except (RequestError, BudgetError) as error:
        return error
