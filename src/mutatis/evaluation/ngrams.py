"""Counts the n-grams that hypotheses share with their references, for many segments at once.

sacreBLEU builds a dictionary for each segment and order, which is most of its time on a large file.
"""

from collections.abc import Sequence

import numpy as np
from numpy.typing import NDArray

Counts = NDArray[np.int64]


def bleu_counts(hypotheses: Sequence[str], references: Sequence[str]) -> Counts:
    """For tokenized texts, a row each: both lengths, matches by order, n-grams by order."""
    rows = [text.split() for text in (*hypotheses, *references)]
    numbers: dict[str, int] = {}
    symbols = [numbers.setdefault(word, len(numbers)) for row in rows for word in row]
    lengths = np.array([len(row) for row in rows])
    written, wanted, shared = _count(np.array(symbols, dtype=np.int64), lengths, orders=4)
    return np.column_stack([written[:, 0], wanted[:, 0], shared, written])


def chrf_counts(hypotheses: Sequence[str], references: Sequence[str]) -> Counts:
    """A row each: for every order, the hypothesis's n-grams, the reference's, and the matches."""
    rows = ["".join(text.split()) for text in (*hypotheses, *references)]
    symbols = np.frombuffer("".join(rows).encode("utf-32-le", "surrogatepass"), dtype="<u4")
    lengths = np.array([len(row) for row in rows])
    written, wanted, shared = _count(symbols.astype(np.int64), lengths, orders=6)
    written[wanted == 0] = 0  # sacreBLEU skips an order that the reference is too short for
    return np.stack([written, wanted, shared], axis=2).reshape(len(hypotheses), -1)


def _count(symbols: Counts, lengths: Counts, orders: int) -> tuple[Counts, Counts, Counts]:
    """`symbols` holds every hypothesis, then every reference. Each result is (segment, order)."""
    segments = len(lengths) // 2
    row = np.repeat(np.arange(len(lengths)), lengths)
    row_end = np.cumsum(lengths)[row]
    base = symbols.max(initial=0) + 1
    starts = np.arange(len(symbols))
    # Equal n-grams of one segment get one number. The empty n-gram's is the segment's own.
    grams, segment_of = row % segments, np.arange(segments)
    shared = np.zeros((segments, orders), dtype=np.int64)
    for order in range(orders):
        keys, grams = np.unique(grams * base + symbols[starts + order], return_inverse=True)
        segment_of = segment_of[keys // base]
        sides = np.bincount(2 * grams + (row[starts] >= segments), minlength=2 * len(keys))
        matches = np.minimum(sides[::2], sides[1::2])
        shared[:, order] = np.bincount(segment_of, matches, minlength=segments)
        # Only an n-gram that both sides have can begin a longer one that both have.
        alive = (matches[grams] > 0) & (starts + order + 1 < row_end[starts])
        starts, grams = starts[alive], grams[alive]
    totals = np.maximum(lengths[:, None] - np.arange(orders), 0)
    return totals[:segments], totals[segments:], shared
