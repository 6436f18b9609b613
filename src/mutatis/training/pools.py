"""Pools of candidates for pairs whose translation is known."""

from collections.abc import Sequence
from dataclasses import replace
from typing import NamedTuple

from mutatis.quality.estimator import Case, Estimator
from mutatis.translator import Translator
from mutatis.types import Pair


class Recorder:
    """An estimator that passes on another's scores, and keeps the cases."""

    def __init__(self, estimator: Estimator) -> None:
        self.estimator = estimator
        self.cases: dict[str, Case] = {}

    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        self.cases.update((case.source, case) for case in cases)
        return self.estimator.score(cases)


class Pool(NamedTuple):
    case: Case
    reference: str


def collect_pools(translator: Translator, recorder: Recorder, pairs: Sequence[Pair]) -> list[Pool]:
    """A pair that is translated in parts gives no pool, since its parts have no references."""
    stripped = [replace(p, source=p.source.strip(), target=p.target.strip()) for p in pairs]
    translator.translate_held_out(stripped)
    cases, recorder.cases = recorder.cases, {}
    return [Pool(cases[p.source], p.target) for p in stripped if p.source in cases]
