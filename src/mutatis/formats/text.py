"""Plain text: a segment a line. Only LF and CRLF end a line."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, encode_like, read_bytes, unicode_encoding, unreadable
from mutatis.types import Entry, Fill, Rendered, Segment


def read_lines(path: Path, data: bytes | None = None) -> list[str]:
    return _split(_read_text(path, read_bytes(path, data)))


def stream_lines(path: Path) -> Iterator[str]:
    """The same lines as `read_lines`, without holding the file in memory."""
    try:
        with path.open("rb") as start:
            encoding = unicode_encoding(start.read(4))
        with path.open(encoding=encoding, newline="\n") as file:
            for line in file:
                yield line.removesuffix("\n").removesuffix("\r")
    except OSError as error:
        raise unreadable(path, error) from error
    except UnicodeError:
        read_lines(path)  # raises the error that names the line
        raise


class TextDocument:
    """Its output holds the translations in place of the sources; a line not filled is empty."""

    def __init__(self, path: Path, data: bytes, source: str | None, target: str | None) -> None:
        self.source_language, self.target_language = source, target
        self._data = data
        self._text = _read_text(path, data)
        # A blank line is an entry too, so that entries line up with references and traces.
        self.entries = [
            Entry(f"line {number}", Segment(line))
            for number, line in enumerate(_split(self._text), 1)
        ]

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        endings = [*re.findall(r"\r?\n|\r\Z", self._text), ""]
        lines = []
        for index, entry in enumerate(self.entries):
            if index in fills:
                line = re.sub(r"\r*\n", " ", fills[index].text)
            else:
                line = "" if entry.segment.text.strip() else entry.segment.text
            # An empty last line exists only if something ends it.
            lines.append(line + (endings[index] or ("" if line else "\n")))
        return Rendered(encode_like(self._data, "".join(lines), errors="replace"))


def _read_text(path: Path, data: bytes) -> str:
    if data.startswith((b"PK\x03\x04", b"%PDF-", b"\x1f\x8b", b"\xd0\xcf\x11\xe0")):
        raise InputError(f"{path}: this is a binary file, and not of a format that mutatis reads")
    return decode(path, data)


def _split(text: str) -> list[str]:
    lines = text.split("\n")
    if not lines[-1]:
        lines.pop()
    return [line.removesuffix("\r") for line in lines]
