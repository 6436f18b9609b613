"""The one thread that drives the translator, so that concurrent requests share its batches."""

import threading
import time
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from dataclasses import dataclass, field
from itertools import count
from queue import Empty, SimpleQueue

from mutatis.memory import Memory
from mutatis.server.errors import log_failure
from mutatis.translator import Translator
from mutatis.types import Segment, Translation

GATHER_SECONDS = 0.1
GATHER_SHARE = 0.05  # of the last step's time, so that a quick model is not held up


@dataclass
class _Order:
    """One caller's segments. Cancelling `result` drops them."""

    segments: Sequence[Segment]
    memory: Callable[[], Memory]
    result: Future[list[Translation]] = field(default_factory=Future)
    parts: list[Future[Translation]] = field(default_factory=list)


class Worker:
    def __init__(self, translator: Translator) -> None:
        self.failing = False  # whether the last attempt at translating ended in an error
        self._translator = translator
        self._inbox: SimpleQueue[_Order | None] = SimpleQueue()
        self._open: list[_Order] = []
        self._thread = threading.Thread(target=self._run, name="translator", daemon=True)
        self._thread.start()

    def submit(
        self, segments: Sequence[Segment], memory: Callable[[], Memory]
    ) -> Future[list[Translation]]:
        """`memory` is called in the worker's thread. Cancelling the future drops the work."""
        order = _Order(segments, memory)
        self._inbox.put(order)
        return order.result

    def stop(self) -> None:
        self._inbox.put(None)
        self._thread.join()

    def _run(self) -> None:
        answered, patience = 0, 0.0
        while self._take_orders(answered, time.monotonic() + patience):
            self._close_finished()
            started = time.monotonic()
            try:
                if self._translator.busy:
                    self._translator.step()
            except Exception as error:
                self._fail(self._open, error)
            answered = self._close_finished()
            patience = min(GATHER_SECONDS, GATHER_SHARE * (time.monotonic() - started))

    def _take_orders(self, expected: int, deadline: float) -> bool:
        """Submit all that has arrived. False once asked to stop.

        Clients that were just answered tend to come straight back. Without a moment's wait for
        them, the quickest would have the model to itself while the rest wait a whole step.
        """
        for taken in count():
            idle = not (self._open or self._translator.busy)
            timeout = max(0.0, deadline - time.monotonic()) if taken < expected else 0.0
            try:
                order = self._inbox.get(timeout=None if idle else timeout)
            except Empty:
                break
            if order is None:
                return False
            try:
                if not order.result.cancelled():
                    order.parts = self._translator.submit(order.segments, order.memory())
                    self._open.append(order)
            except Exception as error:
                self._fail([order], error)
        return True

    def _close_finished(self) -> int:
        before = len(self._open)
        self._open = [order for order in self._open if not self._settle(order)]
        return before - len(self._open)

    def _settle(self, order: _Order) -> bool:
        """Whether the order is over."""
        if order.result.done():
            for part in order.parts:
                part.cancel()
            return True
        if not all(part.done() for part in order.parts):
            return False
        try:
            translations = [part.result() for part in order.parts]
        except Exception as error:
            self._fail([order], error)
        else:
            self.failing = False
            if order.result.set_running_or_notify_cancel():
                order.result.set_result(translations)
        return True

    def _fail(self, orders: Sequence[_Order], error: Exception) -> None:
        self.failing = True
        log_failure(error)
        for order in orders:
            if order.result.set_running_or_notify_cancel():
                order.result.set_exception(error)
