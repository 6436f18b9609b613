"""Where `translate` writes, and that it destroys nothing by doing so."""

import hashlib
import os
import shutil
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from mutatis.answers import OTHER_CACHE
from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.formats import format_name
from mutatis.settings import cache_folder

STANDARD = Path("-")


def plan_destinations(inputs: Sequence[Path], output: str | None, in_place: bool) -> list[Path]:
    if in_place:
        if output or STANDARD in inputs:
            raise InputError("--in-place goes with neither --output nor standard input")
        return list(inputs)
    if output in (None, "-"):
        if len(inputs) > 1:
            raise InputError("several inputs need --output FOLDER or --in-place")
        if format_name(inputs[0]) == "xlsx" and output is None:
            raise InputError(f"{inputs[0]}: a workbook needs --output FILE or --in-place")
        return [STANDARD]
    path = Path(output or "")
    if len(inputs) == 1 and not path.is_dir() and not str(output).endswith(("/", os.sep)):
        given, promised = format_name(inputs[0]), format_name(path)
        if inputs[0] != STANDARD and promised not in (given, "text"):
            raise InputError(
                f"{path}: the output is {given} like its input, not {promised}; name it to match"
            )
        return [path]
    if STANDARD in inputs or path.is_file():
        raise InputError(f"{path}: --output must be a file for standard input, else a folder")
    names = [i.with_suffix(".po").name if i.suffix.lower() == ".pot" else i.name for i in inputs]
    destinations = [path / name for name in names]
    for source, destination in zip(inputs, destinations, strict=True):
        if destination.resolve() == source.resolve():
            raise InputError(f"{source}: the output would replace it; use --in-place for that")
    return destinations


def check_destinations(written: Iterable[Path], read: Iterable[Path]) -> None:
    """Refuses, before any work is paid for, what cannot or must not be written."""
    taken = {path.resolve(): "is read by this run" for path in read}
    for path in written:
        if path.exists() and not (path.is_file() or path.is_dir()):
            continue
        real = path.resolve()
        if real in taken:
            raise InputError(f"{path}: cannot be written, since it {taken[real]}")
        taken[real] = "would be written twice"
        if path == STANDARD:
            continue
        folder = next(parent for parent in real.parents if parent.exists())
        if real.is_dir():
            raise InputError(f"{path}: cannot be written, since it is a folder")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path}: cannot be written, since {folder} takes no new files")
        if real.exists() and not os.access(real, os.W_OK):
            raise InputError(f"{path}: cannot be written, since it is read-only")


def check_cache() -> None:
    try:
        cache_folder()
    except OSError as error:
        raise InputError(
            f"{error.filename}: answers cannot be kept there ({error.strerror}); {OTHER_CACHE}"
        ) from error


def write(path: Path, data: bytes) -> None:
    if path == STANDARD:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
    else:
        write_atomically(path, data)


def write_result(path: Path, data: bytes, gaps: int, based_on: bytes | None) -> Path | None:
    """Writes a translation that lacks `gaps` segments. Returns where the old file is kept, if so.

    It is kept unless the result is `based_on` it, or mutatis wrote it and it was no more complete.
    """
    old = path.read_bytes() if path != STANDARD and path.is_file() else None
    kept = None
    if old and old not in (data, based_on) and _gaps_in(old) < gaps:
        names = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, old)
        shutil.copymode(path, kept)
    try:
        if old != data:
            write(path, data)
    except InputError:
        if kept:  # the old file is still in its place
            kept.unlink()
        raise
    if based_on is None and path != STANDARD:
        with suppress(OSError):  # without a receipt, the worst is a needless copy
            _receipt(data).parent.mkdir(exist_ok=True)
            _receipt(data).write_text(str(gaps))
    return kept


def _gaps_in(data: bytes) -> int:
    """The segments that a file lacked when mutatis wrote it; -1 for someone's own work."""
    try:
        return int(_receipt(data).read_text())
    except (OSError, ValueError):
        return -1


def _receipt(data: bytes) -> Path:
    """This file exists if mutatis wrote these very bytes."""
    return cache_folder() / "written" / hashlib.sha256(data).hexdigest()
