"""Reviewed pairs from any kind of memory."""

from collections.abc import Iterator
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats import DELIMITED, PO, WORKBOOK, XLIFF, moses, read_document
from mutatis.formats.decoding import read_bytes
from mutatis.formats.stated import LanguageError, choose_variant, missing_pair
from mutatis.languages import same_language
from mutatis.protocols import Document
from mutatis.types import Pair, Segment

_SUFFIXES = (".tmx", *PO, *XLIFF, *DELIMITED, *WORKBOOK)
_KINDS = "a TMX, PO, XLIFF, CSV, TSV or xlsx file, a folder of them, or a Moses prefix"

Languages = tuple[str | None, str | None]


def memory_files(path: Path, source: str, target: str) -> list[Path]:
    """The files behind a file, a folder or a Moses prefix. None of them is opened."""
    if path.is_dir():
        files = _files_in(path)
        corpora = moses.corpora(files, source, target)
        return [file for file in files if _is_memory(file)] + [
            side for corpus in corpora for side in corpus
        ]
    if _is_memory(path):
        if not path.exists():
            raise InputError(f"{path}: no such file")
        return [path]
    if path.is_file() and not moses.has_sides(path):
        hint = f", such as {path.with_suffix('')}" if path.suffix[1:] in (source, target) else ""
        raise InputError(f"{path}: a memory is {_KINDS}{hint}")
    return moses.sides(path, source, target)


def read_pairs(path: Path, source: str, target: str) -> Iterator[Pair]:
    """The reviewed pairs from `source` to `target`, whichever way round the memory has them."""
    if path.is_dir():
        return _read_folder(path, source, target)
    files = memory_files(path, source, target)
    return _read_file(path, source, target) if files == [path] else moses.read_moses(*files)


def reviewed_pairs(document: Document) -> list[Pair]:
    return [
        Pair(entry.segment.text, entry.target, pair_context(entry.segment))
        for entry in document.entries
        if entry.state == "reviewed" and entry.segment.text.strip() and entry.target.strip()
    ]


def pair_context(segment: Segment) -> str:
    """The context that a segment has as a pair. It tells apart the plural forms of one text."""
    is_plural = segment.count not in (None, 1)
    return f"{segment.context} [n={segment.count}]".lstrip() if is_plural else segment.context


def stated_languages(path: Path) -> Languages:
    """The source and target that a file states, or that all the files of a folder agree on."""
    suffix = path.suffix.lower()
    if path.is_dir():
        stated = [stated_languages(file) for file in _files_in(path) if _is_memory(file)]
        sources, targets = ({pair[side] for pair in stated} - {None} for side in (0, 1))
        source, target = (codes.pop() if len(codes) == 1 else None for codes in (sources, targets))
        return source, target
    if suffix == ".tmx":
        from mutatis.formats.tmx import tmx_languages

        return tmx_languages(path)
    if suffix in PO:
        from mutatis.formats.po.header import po_languages

        return po_languages(path, read_bytes(path))
    if suffix not in _SUFFIXES:
        return None, None
    try:
        document = read_document(path, None, None)
    except LanguageError:  # a table whose columns name no language
        return None, None
    return document.source_language, document.target_language


def _is_memory(path: Path) -> bool:
    return path.suffix.lower() in _SUFFIXES


def _files_in(folder: Path) -> list[Path]:
    """All its files but hidden ones and the lock files of office programs."""
    return sorted(
        file
        for file in folder.rglob("*")
        if file.is_file()
        and not any(part.startswith((".", "~$")) for part in file.relative_to(folder).parts)
    )


def _read_folder(folder: Path, source: str, target: str) -> Iterator[Pair]:
    files = _files_in(folder)
    memories = [file for file in files if _is_memory(file)]
    corpora = moses.corpora(files, source, target)
    if not memories and not corpora:
        raise InputError(
            f"{folder}: holds no memory from {source} to {target}; a memory is {_KINDS}"
        )
    # Beside de.po, de_CH.po is not a memory for "de".
    stated = {
        f: stated_languages(f)[1] or ""
        for f in memories
        if f.suffix.lower() in (*PO, *XLIFF, ".tmx")
    }
    variants = choose_variant(folder, target, stated.values())
    found = bool(corpora)
    for file in memories:
        code = stated.get(file, "")
        if not same_language(target, code) or same_language(code, variants[0]) or code in variants:
            try:
                yield from _read_file(file, source, target)
            except LanguageError:
                continue
            found = True
    for corpus in corpora:
        yield from moses.read_moses(*corpus)
    if not found:
        raise missing_pair(folder, source, target, stated.values())


def _read_file(path: Path, source: str, target: str) -> Iterator[Pair]:
    suffix = path.suffix.lower()
    if suffix == ".tmx":
        from mutatis.formats.tmx import read_tmx

        return read_tmx(path, source, target)
    if suffix in DELIMITED + WORKBOOK:
        from mutatis.formats.tables.document import TableDocument

        return iter(reviewed_pairs(TableDocument(path, read_bytes(path), source, target, "memory")))
    for first, second in ((source, target), (target, source)):
        if suffix in PO and not _catalogue_serves(path, first, second):
            continue
        try:
            pairs = reviewed_pairs(read_document(path, first, second))
        except LanguageError:
            continue
        return (
            iter(pairs) if first == source else (Pair(p.target, p.source, p.context) for p in pairs)
        )
    raise missing_pair(path, source, target, stated_languages(path))


def _catalogue_serves(path: Path, source: str, target: str) -> bool:
    """Goes by the assumed source too: de.po is not a memory from French to German."""
    ours, theirs = stated_languages(path)
    if theirs is None:
        return True
    return same_language(target, theirs) and (
        ours is None or same_language(ours.split("-")[0], source)
    )
