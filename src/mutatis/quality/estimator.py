"""What an estimator sees, and what it answers."""

from collections.abc import Sequence
from dataclasses import dataclass
from typing import Protocol

from mutatis.types import Candidate, Match


@dataclass(frozen=True, slots=True)
class Case:
    """A source with its matches, and the candidates to compare."""

    source: str
    matches: Sequence[Match]
    candidates: Sequence[Candidate]
    line: int = 0  # the segment's place in the run, by which the oracle finds its reference


class Estimator(Protocol):
    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        """A score from 0 to 100 for each candidate of each case."""
