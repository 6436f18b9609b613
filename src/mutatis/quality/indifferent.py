"""The estimator for texts that are no translations, such as echoes and pseudo-localization."""

from collections.abc import Sequence
from dataclasses import dataclass

from mutatis.quality.estimator import Case


@dataclass(frozen=True)
class Indifferent:
    constant: float = 0.0

    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        return [[self.constant] * len(case.candidates) for case in cases]
