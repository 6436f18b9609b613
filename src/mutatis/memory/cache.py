"""Arrays kept on disk between runs, and mapped into memory rather than read.

A file is a checksum, a line of JSON (format, key, each array's type and length), and the arrays'
bytes. Whatever does not check out is built again, so the folder may be deleted at any time.
"""

import hashlib
import json
import logging
import mmap
import os
import shutil
import time
import zlib
from collections.abc import Callable
from contextlib import ExitStack, suppress
from pathlib import Path

import numpy as np

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.retrieval.index import Arrays
from mutatis.settings import cache_folder

FORMAT = 1  # raise it when the layout, or what is stored in it, changes
ROOT = "pairs"  # the part from which the others are made
LOCK = "lock"
KEEP_DAYS = 30
ALIGNMENT = 8
CHECKSUM_BYTES = 8
_NOT_CACHED = (
    "The memory's index is not cached, so the next run builds it again (%s). "
    "MUTATIS_CACHE names another folder for it."
)

log = logging.getLogger(__name__)


class ArrayCache:
    """The cached parts of one memory: a folder with a file for each."""

    def __init__(self, name: str) -> None:
        self._name = _digest(name)
        self._warned = False

    def get(self, part: str, key: str, build: Callable[[], Arrays]) -> Arrays:
        """The part as it was stored under this key, or else newly built and stored."""
        key = _digest(key)
        with ExitStack() as stack:
            try:
                path = cache_folder() / "indexes" / self._name / part
                with suppress(OSError):
                    os.utime(path.parent)  # marks it as in use
                if arrays := _load(path, key):
                    return arrays
                from filelock import FileLock

                path.parent.mkdir(parents=True, exist_ok=True)
                stack.enter_context(FileLock(path.with_name(LOCK)))
            except OSError as error:
                self._warn(error)
            else:  # the run that held the lock before this one may have built it
                return _load(path, key) or self._store(path, key, build())
        return build()

    def _store(self, path: Path, key: str, arrays: Arrays) -> Arrays:
        with suppress(OSError):  # Windows keeps a file that another run has mapped
            _remove_stale(path)
        try:
            write_atomically(path, _serialize(arrays, key))
        except InputError as error:
            self._warn(error)
        return _load(path, key) or arrays

    def _warn(self, error: Exception) -> None:
        if not self._warned:
            log.warning(_NOT_CACHED, error)
        self._warned = True


def _remove_stale(path: Path) -> None:
    """Remove what a killed run left, the parts made from an old root, and unused memories."""
    for other in path.parent.glob("*" if path.name == ROOT else ".*"):
        if other.name != LOCK:
            other.unlink()
    for folder in path.parent.parent.iterdir():
        if time.time() - folder.stat().st_mtime > KEEP_DAYS * 24 * 3600:
            shutil.rmtree(folder)


def _serialize(arrays: Arrays, key: str) -> bytes:
    layout = [(name, array.dtype.str, len(array)) for name, array in arrays.items()]
    header = json.dumps({"format": FORMAT, "key": key, "arrays": layout}).encode() + b"\n"
    pieces: list[memoryview | bytes] = []
    checksum = 0
    for piece in (memoryview(header), *(array.data.cast("B") for array in arrays.values())):
        padding = bytes(-len(piece) % ALIGNMENT)
        pieces += piece, padding
        checksum = zlib.crc32(padding, zlib.crc32(piece, checksum))
    return b"".join([b"%08x" % checksum, *pieces])


def _load(path: Path, key: str) -> Arrays | None:
    """None where the file is missing, damaged, of another format or for another key."""
    try:
        with path.open("rb") as file:
            data = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if int(data.read(CHECKSUM_BYTES), 16) != zlib.crc32(memoryview(data)[CHECKSUM_BYTES:]):
            return None
        header = json.loads(data.readline())
        if header["format"] != FORMAT or header["key"] != key:
            return None
        arrays, offset = {}, data.tell()
        for name, dtype, length in header["arrays"]:
            offset += -offset % ALIGNMENT
            arrays[name] = np.frombuffer(data, dtype, length, offset)  # refuses Python objects
            offset += arrays[name].nbytes
    except (OSError, ValueError, KeyError, TypeError):
        return None
    return arrays


def _digest(text: str) -> str:
    return hashlib.sha256(text.encode("utf-8", "surrogatepass")).hexdigest()[:32]
