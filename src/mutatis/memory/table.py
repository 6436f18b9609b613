"""Pairs packed into plain arrays, which can be mapped from disk."""

import zlib
from array import array
from collections.abc import Iterable, Iterator

import numpy as np

from mutatis.retrieval.index import Arrays
from mutatis.retrieval.weighting import Integers
from mutatis.types import Pair

_ERRORS = "surrogatepass"  # JSON can hold half of a surrogate pair


class PairTable:
    """Pairs by number, and numbers by source."""

    def __init__(self, arrays: Arrays) -> None:
        self.checksum = int(arrays["checksum"][0])
        self._text = arrays["text"].data
        self._ends = arrays["ends"]  # a 0, then where each source, target and context ends
        self._hashes = arrays["hashes"]  # of the sources, ascending
        self._owners = arrays["owners"]  # the pair behind each hash

    def __len__(self) -> int:
        return len(self._owners)

    def __iter__(self) -> Iterator[Pair]:
        for start in range(0, len(self), 4096):
            numbers = np.arange(start, min(start + 4096, len(self)))
            yield from map(Pair, *self.columns(numbers))

    def columns(self, numbers: Integers) -> list[list[str]]:
        """The sources, the targets and the contexts of these pairs."""
        return [self.column(numbers, field) for field in range(3)]

    def column(self, numbers: Integers, field: int) -> list[str]:
        text, places = self._text, 3 * numbers.astype(np.int64) + field
        spans = zip(self._ends[places].tolist(), self._ends[places + 1].tolist(), strict=True)
        return [
            str(text[start:end], "utf-8", _ERRORS) if end > start else "" for start, end in spans
        ]

    def find(self, sources: Iterable[str]) -> Integers:
        """The numbers of the pairs with one of these very sources, ascending."""
        wanted = set(sources)
        hashes = np.array([zlib.crc32(_encode(source)) for source in wanted], np.uint32)
        firsts = self._hashes.searchsorted(hashes).tolist()
        lasts = self._hashes.searchsorted(hashes, "right").tolist()
        places = {place for span in map(range, firsts, lasts) for place in span}
        numbers = np.sort(self._owners[list(places)])
        return numbers[[source in wanted for source in self.column(numbers, 0)]]


def pack_pairs(pairs: Iterable[Pair]) -> Arrays:
    """The arrays of a `PairTable`."""
    text, ends, hashes = bytearray(), array("q", [0]), array("I")
    for pair in pairs:
        source = _encode(pair.source)
        hashes.append(zlib.crc32(source))
        for field in (source, _encode(pair.target), _encode(pair.context)):
            text += field
            ends.append(len(text))
    owners = np.argsort(hashes).astype(np.int32)
    return {
        "checksum": np.array([zlib.crc32(ends, zlib.crc32(text))]),
        "text": np.frombuffer(text, np.uint8),
        "ends": np.asarray(ends),
        "hashes": np.asarray(hashes)[owners],
        "owners": owners,
    }


def _encode(text: str) -> bytes:
    return text.encode("utf-8", _ERRORS)
