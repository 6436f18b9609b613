"""The one thread that drives the translator, so that concurrent requests share its batches."""

import threading
from collections.abc import Callable, Sequence
from concurrent.futures import Future
from contextlib import suppress
from dataclasses import dataclass, field
from queue import Empty, SimpleQueue

from mutatis.memory import Memory
from mutatis.server.errors import log_failure
from mutatis.translator import Translator
from mutatis.types import Segment, Translation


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
        while self._take_orders():
            self._open = [order for order in self._open if not self._settle(order)]
            try:
                if self._translator.busy:
                    self._translator.step()
            except Exception as error:
                self._fail(self._open, error)
            self._open = [order for order in self._open if not self._settle(order)]

    def _take_orders(self) -> bool:
        """Submit all that has arrived, waiting only when idle. False once asked to stop."""
        with suppress(Empty):
            while order := self._inbox.get(block=not (self._open or self._translator.busy)):
                try:
                    if not order.result.cancelled():
                        order.parts = self._translator.submit(order.segments, order.memory())
                        self._open.append(order)
                except Exception as error:
                    self._fail([order], error)
            return False
        return True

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
