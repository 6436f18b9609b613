"""Keeps the answers of timed runs, so that a replay need not ask the model again."""

from collections.abc import Sequence
from concurrent.futures import Future

from mutatis.answers import AnswerStore
from mutatis.protocols import Backend
from mutatis.types import Completion, Request


class Recorder:
    """A back end that reads the store only in a replay, and writes it only when closed."""

    def __init__(self, backend: Backend, store: AnswerStore, replay: bool) -> None:
        self._backend, self._store, self._replay = backend, store, replay
        self.info = backend.info
        self._asked: list[tuple[Request, Future[Completion]]] = []

    def submit(self, requests: Sequence[Request]) -> list[Future[Completion]]:
        stored = [self._store.get(request) if self._replay else None for request in requests]
        new = [request for request, answer in zip(requests, stored, strict=True) if not answer]
        futures = self._backend.submit(new) if new else []
        self._asked += zip(new, futures, strict=True)
        fresh = iter(futures)
        return [_resolved(answer) if answer else next(fresh) for answer in stored]

    def can_encode(self, character: str) -> bool:
        return self._backend.can_encode(character)

    def release(self, session: int) -> None:
        self._backend.release(session)

    def close(self) -> None:
        """Leaves the model loaded."""
        ended = [
            (r, future) for r, future in self._asked if future.done() and not future.cancelled()
        ]
        self._store.put([(r, future.result()) for r, future in ended if not future.exception()])
        self._store.close()


def _resolved(answer: Completion) -> Future[Completion]:
    future = Future[Completion]()
    future.set_result(answer)
    return future
