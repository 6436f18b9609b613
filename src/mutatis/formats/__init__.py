"""Readers and writers of translation files. Nothing outside this package knows a format."""

from pathlib import Path

from mutatis.formats.decoding import read_bytes
from mutatis.formats.text import TextDocument
from mutatis.protocols import Document


def read_document(
    path: Path, source: str | None, target: str | None, data: bytes | None = None
) -> Document:
    """Parse a file by its extension. With `data`, the path only names it."""
    return TextDocument(path, read_bytes(path, data), source, target)
