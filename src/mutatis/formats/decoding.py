"""From a file's bytes to its text and back."""

import codecs
import json
from pathlib import Path

from mutatis.errors import InputError


def read_bytes(path: Path, data: bytes | None = None) -> bytes:
    """The file's content, unless the caller already has it."""
    try:
        return path.read_bytes() if data is None else data
    except OSError as error:
        raise unreadable(path, error) from error


def unreadable(path: Path, error: OSError) -> InputError:
    return InputError(f"{path}: cannot be read: {error.strerror or error}")


def unicode_encoding(data: bytes) -> str:
    """UTF-8, or what a byte order mark says."""
    return json.detect_encoding(data)


def decode(path: Path, data: bytes, encoding: str | None = None) -> str:
    """The text without a byte order mark. An encoding is never guessed."""
    encoding = encoding or unicode_encoding(data)
    try:
        return data.decode(encoding)
    except UnicodeDecodeError as error:
        line = error.object.count(b"\n", 0, error.start) + 1
        raise InputError(
            f"{path}, line {line}: the text is not valid {encoding.removesuffix('-sig').upper()}; "
            "if it has another encoding, such as Windows-1252, save it as UTF-8"
        ) from error
    except (LookupError, ValueError) as error:
        raise InputError(f"{path}: unknown encoding '{encoding}'") from error


def encode_like(
    original: bytes, text: str, encoding: str | None = None, errors: str = "strict"
) -> bytes:
    """Undoes `decode`, with the original's byte order mark."""
    if original.startswith(codecs.BOM_UTF16_BE):
        return codecs.BOM_UTF16_BE + text.encode("utf-16-be", errors)
    return text.encode(encoding or unicode_encoding(original), errors)


def line_ending(text: str) -> str:
    """How the first line ends."""
    return "\r\n" if text[: text.find("\n") + 1].endswith("\r\n") else "\n"
