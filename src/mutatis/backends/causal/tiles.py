"""Cuts the attention of a pass into a few dense products that waste little.

Spans that share a prefix form a tile, so that the prefix is read once. Tiles of like size are
padded into a batch, so that a layer makes few calls. Only attention sees this padding.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray

Indexes = NDArray[np.int64]

# Costs are in products of one query with one key.
READ_COST = 10  # of fetching a key
CALL_COST = 10_000  # of one more batch
LARGEST_BATCH = 80_000  # its scores stay in the processor's cache
HIDDEN = np.iinfo(np.int64).max


@dataclass(frozen=True, slots=True)
class Span:
    """A sequence's slots so far. Its last tokens are in this pass, at these rows."""

    slots: Indexes
    rows: range


@dataclass(frozen=True, slots=True)
class Batch:
    rows: Indexes  # [tiles, queries]: rows of the pass; -1 is padding
    slots: Indexes  # [tiles, keys]
    distances: Indexes  # [tiles, queries, keys]: how far back a key is; negative if unseen


class _Tile:
    def __init__(self, span: Span) -> None:
        self.spans = [span]
        self.columns = [np.arange(len(span.slots))]  # where each span's slots are among the keys
        self.slots = span.slots
        self.queries = len(span.rows)

    def absorb(self, span: Span) -> bool:
        """Takes the span in if that is cheaper than a tile of its own."""
        shared = _shared_length(self.spans[-1].slots, span.slots)
        queries, keys = self.queries + len(span.rows), len(self.slots) + len(span.slots) - shared
        apart = _cost(self.queries, len(self.slots)) + _cost(len(span.rows), len(span.slots))
        if _cost(queries, keys) > min(apart, LARGEST_BATCH):
            return False
        added = np.arange(len(self.slots), keys)
        self.columns.append(np.concatenate([self.columns[-1][:shared], added]))
        self.slots = np.concatenate([self.slots, span.slots[shared:]])
        self.spans.append(span)
        self.queries = queries
        return True


def plan(spans: Sequence[Span]) -> list[Batch]:
    tiles: list[_Tile] = []
    pieces = [piece for span in spans for piece in _pieces(span)]
    # In this order, the spans with the longest common prefix are neighbours.
    for span in sorted(pieces, key=lambda span: span.slots.tobytes()):
        if not tiles or not tiles[-1].absorb(span):
            tiles.append(_Tile(span))
    groups: list[list[_Tile]] = []
    for tile in sorted(tiles, key=lambda tile: -_cost(tile.queries, len(tile.slots))):
        best = min(groups, key=lambda group: _waste(group, tile), default=None)
        if best is not None and _waste(best, tile) < CALL_COST:
            best.append(tile)
        else:
            groups.append([tile])
    return [_batch(group) for group in groups]


def _pieces(span: Span) -> Iterator[Span]:
    """A long span in runs of rows, each of which skips the keys after it."""
    step = max(64, LARGEST_BATCH // len(span.slots) // 2)
    for start in range(0, len(span.rows), step):
        rows = span.rows[start : start + step]
        yield Span(span.slots[: len(span.slots) - (span.rows.stop - rows.stop)], rows)


def _cost(queries: int, keys: int) -> int:
    return keys * (queries + READ_COST)


def _shape(group: Sequence[_Tile]) -> tuple[int, int]:
    return max(tile.queries for tile in group), max(len(tile.slots) for tile in group)


def _waste(group: list[_Tile], tile: _Tile) -> float:
    together = (len(group) + 1) * _cost(*_shape([*group, tile]))
    if together > LARGEST_BATCH:
        return np.inf
    return together - len(group) * _cost(*_shape(group)) - _cost(*_shape([tile]))


def _shared_length(first: Indexes, second: Indexes) -> int:
    length = min(len(first), len(second))
    differences = np.flatnonzero(first[:length] != second[:length])
    return int(differences[0]) if len(differences) else length


def _batch(group: Sequence[_Tile]) -> Batch:
    queries, keys = _shape(group)
    keys += -keys % 32  # whole vector registers, and fewer shapes for oneDNN to compile
    rows = np.full((len(group), queries), -1)
    slots = np.full((len(group), keys), group[0].slots[0])  # an unwritten slot might hold NaN
    distances = np.full((len(group), queries, keys), -1)
    distances[:, :, 0] = 0  # a padding row must see something
    for index, tile in enumerate(group):
        slots[index, : len(tile.slots)] = tile.slots
        start = 0
        for span, columns in zip(tile.spans, tile.columns, strict=True):
            stop = start + len(span.rows)
            positions = np.arange(len(columns))
            key_positions = np.full(keys, HIDDEN)
            key_positions[columns] = positions
            rows[index, start:stop] = span.rows
            distances[index, start:stop] = positions[-len(span.rows) :, None] - key_positions
            start = stop
    return Batch(rows, slots, distances)
