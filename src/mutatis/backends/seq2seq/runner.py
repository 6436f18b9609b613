"""What the back end asks of a library that runs the model: token numbers in and out."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple, Protocol

BATCH_TOKENS = 4096
BATCH_ROWS = 64


class Row(NamedTuple):
    prompt: list[int]
    limit: int  # of the answer's tokens
    beams: int = 1


class Decoded(NamedTuple):
    tokens: list[int]  # without the language and end tokens
    logprob: float


class Runner(Protocol):
    def generate(self, rows: Sequence[Row]) -> list[list[Decoded]]:
        """Each row's `beams` best answers. One that was stopped has at least `limit` tokens."""

    def score(self, prompts: Sequence[list[int]], answers: Sequence[list[int]]) -> list[float]:
        """Each answer's mean log-probability after its prompt."""


def batches(rows: Sequence[Row], at_least: int = 1) -> Iterator[list[int]]:
    """Indexes of rows of like length, longest first, in enough batches for `at_least` workers."""
    order = sorted(range(len(rows)), key=lambda i: (rows[i].beams, len(rows[i].prompt)))
    most = min(BATCH_ROWS, -(-len(rows) // at_least))
    while order:
        longest = rows[order[-1]]
        size = max(1, min(most, BATCH_TOKENS // len(longest.prompt)) // longest.beams)
        batch = [i for i in order[-size:] if rows[i].beams == longest.beams]
        del order[-len(batch) :]
        yield batch
