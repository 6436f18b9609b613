"""From the files that a user names to a table of their pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from mutatis.memory.cache import ArrayCache
from mutatis.memory.table import PairTable, pack_pairs
from mutatis.types import Pair


def open_table(paths: Sequence[Path], source: str, target: str) -> tuple[PairTable, ArrayCache]:
    """The files' pairs, read only if they are not cached, and the cache for their indexes."""
    from mutatis.formats.pairs import memory_files, read_pairs

    def pairs() -> Iterator[Pair]:
        for path in paths:
            yield from read_pairs(path, source, target)

    files = [file for path in paths for file in memory_files(path, source, target)]
    cache = ArrayCache(
        name=repr([source, target, *(str(path.resolve()) for path in paths)]),
        contents=repr([version("mutatis"), *((file.name, _hash(file)) for file in files)]),
    )
    return PairTable(cache.get("pairs", "", lambda: pack_pairs(pairs()))), cache


def _hash(path: Path) -> str:
    # Not the size and the time: copies and version control can leave both as they were.
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()
