"""The first paper's upper bound. Nothing else in a translator ever holds a reference."""

from collections.abc import Sequence

from mutatis.errors import InputError
from mutatis.evaluation.metrics import sentence_bleu
from mutatis.quality.estimator import Case


class Oracle:
    def __init__(self, references: Sequence[str], language: str) -> None:
        self._references = references
        self._language = language

    def require(self, segments: int) -> None:
        if segments != len(self._references):
            raise InputError(
                f"--references has {len(self._references):,} lines for {segments:,} segments"
            )

    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        return [
            [self._bleu(candidate.text, case.line) for candidate in case.candidates]
            for case in cases
        ]

    def _bleu(self, text: str, line: int) -> float:
        # A perfect match must reach 100, which floating point misses by a hair.
        return round(sentence_bleu(text, self._references[line], self._language), 9)
