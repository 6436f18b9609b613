"""Where `translate` writes, and that it destroys nothing by doing so."""

import hashlib
import os
import sys
from collections.abc import Iterable, Sequence
from contextlib import suppress
from itertools import count
from pathlib import Path

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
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
        if inputs[0].suffix.lower() == ".xlsx" and output is None:
            raise InputError(f"{inputs[0]}: a workbook needs --output FILE or --in-place")
        return [STANDARD]
    path = Path(output or "")
    if len(inputs) == 1 and not path.is_dir() and not str(output).endswith(("/", os.sep)):
        return [path]
    if STANDARD in inputs or path.is_file():
        raise InputError(f"{path}: --output must be a file for standard input, else a folder")
    names = [i.with_suffix(".po").name if i.suffix == ".pot" else i.name for i in inputs]
    destinations = [path / name for name in names]
    for source, destination in zip(inputs, destinations, strict=True):
        if destination.resolve() == source.resolve():
            raise InputError(f"{source}: the output would replace it; use --in-place for that")
    return destinations


def check_destinations(written: Iterable[Path], read: Iterable[Path]) -> None:
    """Refuses, before any work is paid for, what cannot or must not be written."""
    taken = {path.resolve(): "is read by this run" for path in read}
    for path in written:
        if path == STANDARD or (path.exists() and not (path.is_file() or path.is_dir())):
            continue
        real = path.resolve()
        if real in taken:
            raise InputError(f"{path}: cannot be written, since it {taken[real]}")
        taken[real] = "would be written twice"
        folder = next(parent for parent in real.parents if parent.exists())
        if real.is_dir():
            raise InputError(f"{path}: cannot be written, since it is a folder")
        if not folder.is_dir() or not os.access(folder, os.W_OK):
            raise InputError(f"{path}: cannot be written, since {folder} takes no new files")


def write_result(path: Path, data: bytes, replaces_input: bool) -> Path | None:
    """Writes a translation. A file there that holds someone's own work is kept, and returned."""
    if path == STANDARD:
        sys.stdout.buffer.write(data)
        sys.stdout.buffer.flush()
        return None
    old = path.read_bytes() if path.is_file() else None
    kept = None
    if old and old != data and not replaces_input and not _receipt(old).exists():
        names = (path.with_name(f"{path.name}.~{number}~") for number in count(1))
        kept = next(name for name in names if not name.exists())
        write_atomically(kept, old)
    if old != data:
        write_atomically(path, data)
    if not replaces_input:
        with suppress(OSError):  # without a receipt, the worst is a needless copy
            _receipt(data).parent.mkdir(exist_ok=True)
            _receipt(data).touch()
    return kept


def _receipt(data: bytes) -> Path:
    """This file exists if mutatis wrote these very bytes."""
    return cache_folder() / "written" / hashlib.sha256(data).hexdigest()
