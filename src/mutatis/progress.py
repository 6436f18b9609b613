"""Progress bars on standard error."""

import sys
import time
from collections.abc import Callable, Iterable, Iterator
from contextlib import contextmanager
from typing import TypeVar

Item = TypeVar("Item")
LOG_SECONDS = 30


@contextmanager
def progress_bar(label: str, total: float) -> Iterator[Callable[[float], None]]:
    """Yields a function that advances the bar. A log gets a plain line now and then instead."""
    if not sys.stderr.isatty():
        yield _log_lines(label, total)
        return
    from rich.console import Console
    from rich.markup import escape
    from rich.progress import Progress

    with Progress(console=Console(stderr=True), transient=True, redirect_stdout=False) as bar:
        task = bar.add_task(escape(label), total=total)
        yield lambda amount: bar.advance(task, amount)


def counted(items: Iterable[Item], advance: Callable[[float], None]) -> Iterator[Item]:
    for item in items:
        advance(1)
        yield item


def _log_lines(label: str, total: float) -> Callable[[float], None]:
    done, logged = 0.0, time.monotonic()

    def advance(amount: float) -> None:
        nonlocal done, logged
        done += amount
        if time.monotonic() - logged >= LOG_SECONDS:
            logged = time.monotonic()
            print(f"{label}: {done:,.0f} of {total:,.0f}", file=sys.stderr)

    return advance
