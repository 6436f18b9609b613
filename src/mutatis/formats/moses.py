"""Moses corpora: `PREFIX.de` and `PREFIX.en`, aligned line by line."""

import glob
from collections.abc import Iterator
from itertools import zip_longest
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.text import stream_lines
from mutatis.languages import choose
from mutatis.types import Pair


def sides(prefix: Path, source: str, target: str) -> list[Path]:
    """The source file and the target file."""
    siblings = sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}.*"))
    files = {file.suffix[1:]: file for file in siblings if file.stem == prefix.name}
    if not files:
        raise InputError(f"{prefix}: no such file or folder, and no {prefix}.{source} either")
    found = []
    for language in (source, target):
        codes = choose(language, files)
        if len(codes) != 1:
            names = ", ".join(file.name for file in files.values())
            raise InputError(f"{prefix}.{language}: no such file; there are {names}")
        found.append(files[codes[0]])
    return found


def read_moses(source_file: Path, target_file: Path) -> Iterator[Pair]:
    lines = zip_longest(stream_lines(source_file), stream_lines(target_file))
    for source, target in lines:
        if source and target:
            yield Pair(source, target)
        elif (source or target or "").strip() and None in (source, target):
            counts = [sum(1 for _ in stream_lines(file)) for file in (source_file, target_file)]
            raise InputError(
                f"{source_file} has {counts[0]:,} lines and {target_file} has {counts[1]:,}; "
                "the two sides must be of equal length"
            )
