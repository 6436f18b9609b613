"""What an estimator sees, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from mutatis.types import Candidate, Match


class Place(NamedTuple):
    """Where a source stands in the run. The oracle finds its reference by it."""

    line: int = 0
    start: float = 0.0  # for a part of a segment, as shares of the whole
    end: float = 1.0


@dataclass(frozen=True, slots=True)
class Case:
    """A source with its matches, and the candidates to compare."""

    source: str
    matches: Sequence[Match]
    candidates: Sequence[Candidate]
    place: Place = field(default_factory=Place)


class Estimator(Protocol):
    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        """A score from 0 to 100 for each candidate of each case."""
