"""How an estimator's raw output maps to its labels, and to a score of 0 to 100."""

from collections.abc import Sequence
from dataclasses import asdict, dataclass
from statistics import fmean, pstdev
from typing import Any, Self

CONFIG_KEY = "mutatis_labels"  # in the model's config.json
FORMAT = 1


@dataclass(frozen=True)
class Scale:
    """The model learns standardized labels. The defaults suit one that was trained elsewhere."""

    mean: float = 0.0
    deviation: float = 1.0
    percent: bool = False  # the labels run from 0 to 100, as BLEU does
    format: int = FORMAT

    @classmethod
    def of(cls, labels: Sequence[float]) -> Self:
        return cls(fmean(labels), pstdev(labels), min(labels) >= 0 and 10 < max(labels) < 100.001)

    @classmethod
    def read(cls, config: Any) -> Self:
        stored = getattr(config, CONFIG_KEY, {})
        if stored.get("format", FORMAT) != FORMAT:
            raise ValueError(f"format {stored['format']} needs a newer mutatis")
        return cls(**stored)

    def write(self, config: Any) -> None:
        setattr(config, CONFIG_KEY, asdict(self))

    def standardize(self, label: float) -> float:
        return (label - self.mean) / self.deviation

    def label(self, output: float) -> float:
        return self.mean + self.deviation * output

    def score(self, output: float) -> float:
        if self.percent:
            return min(100.0, max(0.0, self.label(output)))
        # Keeps the order and never reaches 100, where Algorithm 1 stops. A sigmoid would round
        # to 100 for every output above 37.
        return 50 + 50 * output / (1 + abs(output))
