"""Moses corpora: `PREFIX.de` and `PREFIX.en`, aligned line by line."""

import glob
from collections.abc import Iterable, Iterator
from contextlib import suppress
from itertools import zip_longest
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.stated import LanguageError, choose_variant
from mutatis.formats.text import stream_lines
from mutatis.languages import same_language
from mutatis.types import Pair


def has_sides(prefix: Path) -> bool:
    return bool(_siblings(prefix))


def sides(prefix: Path, source: str, target: str) -> list[Path]:
    """The source file and the target file."""
    files = _siblings(prefix)
    if not files:
        raise InputError(f"{prefix}: no such file or folder, and no {prefix}.{source} either")
    found = []
    for language in (source, target):
        codes = choose_variant(prefix, language, files)
        if not codes:
            names = ", ".join(file.name for file in files.values())
            raise LanguageError(f"{prefix}.{language}: no such file; found {names}")
        found.append(files[codes[0]])
    return found


def corpora(files: Iterable[Path], source: str, target: str) -> list[list[Path]]:
    """The two sides of each corpus among these files that has both languages."""
    found = []
    starts = (file for file in files if same_language(source, file.suffix[1:]))
    for prefix in dict.fromkeys(file.with_suffix("") for file in starts):
        with suppress(LanguageError):
            found.append(sides(prefix, source, target))
    return found


def read_moses(source_file: Path, target_file: Path) -> Iterator[Pair]:
    lines = zip_longest(stream_lines(source_file), stream_lines(target_file))
    for source, target in lines:
        if source and target and not (source.isspace() or target.isspace()):
            yield Pair(source, target)
        elif (source or target or "").strip() and None in (source, target):
            counts = [sum(1 for _ in stream_lines(file)) for file in (source_file, target_file)]
            raise InputError(
                f"{source_file} has {counts[0]:,} lines and {target_file} has {counts[1]:,}; "
                "the two sides must be of equal length"
            )


def _siblings(prefix: Path) -> dict[str, Path]:
    files = sorted(prefix.parent.glob(f"{glob.escape(prefix.name)}.*"))
    return {file.suffix[1:]: file for file in files if file.stem == prefix.name}
