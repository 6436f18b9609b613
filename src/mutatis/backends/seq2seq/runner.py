"""What the back end asks of a library that runs the model: token numbers in and out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

from mutatis.guidance.evidence import Evidence
from mutatis.types import GuideFile


class Row(NamedTuple):
    prompt: list[int]
    limit: int  # of the answer's tokens
    beams: int = 1
    guide: GuideFile | None = None
    evidence: Evidence | None = None


class Decoded(NamedTuple):
    tokens: list[int]  # without the language and end tokens
    logprob: float


class Runner(Protocol):
    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        """Up to `beams` answers for each row, best first. One that was stopped fills its limit."""


def batches(sizes: dict[int, int], most_rows: int, most_tokens: int) -> Iterator[list[int]]:
    """The keys in batches of like size, largest first. Padding counts towards `most_tokens`."""
    order = sorted(sizes, key=sizes.__getitem__, reverse=True)
    while order:
        count = max(1, min(most_rows, most_tokens // max(1, sizes[order[0]])))
        yield order[:count]
        del order[:count]
