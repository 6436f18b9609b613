"""Reviewed pairs from any kind of memory."""

from collections.abc import Iterator
from pathlib import Path

from mutatis.formats import moses
from mutatis.protocols import Document
from mutatis.types import Pair


def memory_files(path: Path, source: str, target: str) -> list[Path]:
    """The files behind a file, a folder or a Moses prefix."""
    return moses.sides(path, source, target)


def read_pairs(path: Path, source: str, target: str) -> Iterator[Pair]:
    return moses.read_moses(*moses.sides(path, source, target))


def reviewed_pairs(document: Document) -> list[Pair]:
    return [
        Pair(entry.segment.text, entry.target, entry.segment.context)
        for entry in document.entries
        if entry.state == "reviewed"
    ]


def stated_languages(path: Path) -> tuple[str | None, str | None]:
    return None, None
