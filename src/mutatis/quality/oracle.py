"""The first paper's upper bound. Nothing else in a translator ever holds a reference."""

import re
from collections.abc import Sequence

from mutatis.errors import InputError
from mutatis.evaluation.metrics import sentence_bleu
from mutatis.quality.estimator import Case

_SENTENCE_END = re.compile(r"[.!?]\s|[。！？\n]")
_WORD_END = re.compile(r"\s")
NEAR = 0.15  # of the reference's length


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
        return [self._bleus(case) for case in cases]

    def _bleus(self, case: Case) -> list[float]:
        whole = self._references[case.place.line]
        reference = whole[_cut(whole, case.place.start) : _cut(whole, case.place.end)]
        # A perfect match must reach 100, which floating point misses by a hair.
        return [round(sentence_bleu(c.text, reference, self._language), 9) for c in case.candidates]


def _cut(reference: str, share: float) -> int:
    """Where the source's cut falls in the reference: at a sentence's end, if one is near."""
    aim = round(share * len(reference))
    for boundary in (_SENTENCE_END, _WORD_END) if 0 < share < 1 else ():
        ends = (found.end() for found in boundary.finditer(reference.rstrip()))
        if near := [end for end in ends if abs(end - aim) <= NEAR * len(reference)]:
            return min(near, key=lambda end: abs(end - aim))
    return aim
