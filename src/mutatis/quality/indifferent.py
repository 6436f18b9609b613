"""The estimator for texts that are no translations, such as echoes and pseudo-localization."""

from collections.abc import Sequence

from mutatis.quality.estimator import Case


class Indifferent:
    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        return [[0.0] * len(case.candidates) for case in cases]
