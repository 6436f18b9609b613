"""From the files that a user names to a table of their pairs."""

import hashlib
from collections.abc import Iterator, Sequence
from importlib.metadata import version
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.decoding import unreadable
from mutatis.formats.pairs import memory_files, read_pairs
from mutatis.memory.cache import ROOT, ArrayCache
from mutatis.memory.table import PairTable, pack_pairs
from mutatis.types import Pair


def open_table(paths: Sequence[Path], source: str, target: str) -> tuple[PairTable, ArrayCache]:
    """The files' pairs, read only if they are not cached, and the cache for their indexes."""

    def pairs() -> Iterator[Pair]:
        for path in paths:
            found = iter(read_pairs(path, source, target))
            if (first := next(found, None)) is None:
                raise InputError(f"{path}: holds no reviewed pair from {source} to {target}")
            yield first
            yield from found
        for file, digest in digests.items():  # or other pairs would be cached under that digest
            if _digest(file) != digest:
                raise InputError(f"{file}: changed while it was read; try again")

    digests = {file: _digest(file) for path in paths for file in memory_files(path, source, target)}
    cache = ArrayCache(repr([source, target, *(str(path.resolve()) for path in paths)]))
    # A file's name and folder may state its format and language.
    files = [(file.name, str(file.resolve()), digest) for file, digest in digests.items()]
    key = repr([version("mutatis"), files])
    return PairTable(cache.get(ROOT, key, lambda: pack_pairs(pairs()))), cache


def _digest(path: Path) -> str:
    # Not the size and the time: copies and version control can leave both as they were.
    try:
        with path.open("rb") as file:
            return hashlib.file_digest(file, "sha256").hexdigest()
    except OSError as error:
        raise unreadable(path, error) from error
