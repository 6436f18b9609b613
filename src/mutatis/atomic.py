"""Writing a file so that a crash or a full disk leaves the old one whole."""

import errno
import os
import shutil
import uuid
import zlib
from contextlib import suppress
from pathlib import Path

from mutatis.errors import InputError


def write_atomically(path: Path, data: bytes) -> None:
    try:
        if path.exists() and not path.is_file():  # a device or a pipe must not be replaced
            path.write_bytes(data)
        else:
            _replace(path.resolve(), data)
    except OSError as error:
        is_full = error.errno in (errno.ENOSPC, errno.EDQUOT)
        remedy = "; make room there and run the command again" if is_full else ""
        raise InputError(f"{path}: cannot be written: {error.strerror}{remedy}") from error


def _replace(path: Path, data: bytes) -> None:
    path.parent.mkdir(parents=True, exist_ok=True)
    family = f".{zlib.crc32(os.fsencode(path.name)):08x}"  # the name itself may be too long
    partial = path.with_name(f"{family}.{uuid.uuid4().hex}.partial")
    try:
        with partial.open("xb") as file:
            if path.exists():
                shutil.copymode(path, partial)
            file.write(data)
            file.flush()
            os.fsync(file.fileno())
        partial.replace(path)
    except FileNotFoundError:
        if not path.is_file():  # or else a writer of the same moment has won, and tidied up
            raise
    finally:
        partial.unlink(missing_ok=True)
    with suppress(OSError):
        for stray in path.parent.glob(f"{family}.*.partial"):  # of a run that was killed
            stray.unlink()
