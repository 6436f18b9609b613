"""A command's time limit, which starts before anything is loaded."""

import math
from time import monotonic

from mutatis.errors import InputError


class Budget:
    def __init__(self, minutes: float | None = None) -> None:
        if minutes is not None and not minutes > 0:
            raise InputError(f"--minutes must be above 0, not {minutes:g}")
        self.seconds = math.inf if minutes is None else minutes * 60
        self._start = monotonic()

    @property
    def spent(self) -> float:
        return monotonic() - self._start

    @property
    def left(self) -> float:
        return self.seconds - self.spent

    def charge(self, seconds: float) -> None:
        """Count the time that an interrupted run has used."""
        self._start -= seconds

    def affords(self, per_minute: float, least: int, most: int) -> int:
        """How many items a side job may have, so that it stays a small part of the whole."""
        return int(max(least, min(most, per_minute * self.seconds / 60)))
