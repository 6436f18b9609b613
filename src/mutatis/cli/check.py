"""`mutatis check`: find broken translations in files, without a model."""

import json
import sys
from collections import Counter
from collections.abc import Iterator, Sequence
from dataclasses import asdict, replace
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mutatis.cli.options import Json, Paths, Source, Target
from mutatis.errors import InputError
from mutatis.protocols import Document
from mutatis.types import Entry, Finding, Term


def check(
    files: Annotated[list[Path], Parameter(allow_leading_hyphen=False)],
    /,
    *,
    original: Path | None = None,
    glossary: Paths = (),
    source: Source = None,
    target: Target = None,
    strict: Annotated[bool, Parameter(negative=())] = False,
    ignore: Annotated[tuple[str, ...], Parameter(negative=())] = (),
    as_json: Json = False,
) -> int:
    """Check placeholders, tags, plurals and glossary terms, without a model.

    Exits with 1 if a translation is broken, and with 2 if a file cannot be read.

    Parameters
    ----------
    files
        PO, XLIFF, CSV, TSV or xlsx files; or, with --original, translated JSON or text files.
    original
        The JSON or text file that the files are translations of.
    glossary
        A TBX, CSV, TSV or xlsx glossary. Repeatable.
    strict
        Fail on warnings too.
    ignore
        The name of a check to leave out, such as numbers. Repeatable.
    """
    from mutatis.checks import CHECKS, Checker
    from mutatis.formats import read_document

    if unknown := set(ignore) - set(CHECKS):
        raise InputError(f"--ignore: no check is named '{min(unknown)}'; see {', '.join(CHECKS)}")
    sources = read_document(original, source, target) if original else None
    checkers: dict[tuple[str | None, str | None], Checker] = {}
    show = _json_line if as_json else _text_line
    tally: Counter[str] = Counter()
    for path in files:
        try:
            document = read_document(path, source, target)
            entries = _translations(path, document, sources)
            languages = source or document.source_language, target or document.target_language
            if languages not in checkers:
                checkers[languages] = Checker(*languages, _terms(glossary, path, *languages))
        except InputError as error:  # the other files are still worth checking
            print(f"mutatis: {error}", file=sys.stderr)
            tally["unreadable"] += 1
            continue
        for entry in entries:
            tally["translations" if entry.target else "untranslated"] += 1
            for finding in (
                checkers[languages].check(entry.segment, entry.target) if entry.target else ()
            ):
                if finding.check not in ignore:
                    tally["errors" if finding.hard else "warnings"] += 1
                    line = show(path, entry, finding) + "\n"
                    sys.stdout.buffer.write(line.encode(errors="backslashreplace"))
    sys.stdout.flush()
    counts = (f"{name}: {tally[name]}" for name in _SUMMARY)
    print(", ".join(counts), file=sys.stderr)
    return (
        2 if tally["unreadable"] else int(bool(tally["errors"] or (strict and tally["warnings"])))
    )


_SUMMARY = ("translations", "untranslated", "errors", "warnings")


def _translations(path: Path, document: Document, sources: Document | None) -> Sequence[Entry]:
    from mutatis.formats import is_monolingual

    if not is_monolingual(document):
        return document.entries
    if sources is None:
        raise InputError(f"{path}: it holds one language; name its source file with --original")
    return list(_paired(path, document, sources))


def _paired(path: Path, document: Document, sources: Document) -> Iterator[Entry]:
    """The source file's entries, each with the text that the translated file has in its place."""
    texts = {entry.place: entry.segment.text for entry in document.entries}
    places = {entry.place for entry in sources.entries}
    is_text = not any(entry.segment.context for entry in sources.entries)
    if is_text and len(texts) != len(places):
        raise InputError(f"{path}: it has {len(texts)} segments, and the original {len(places)}")
    if texts and places and places.isdisjoint(texts):
        raise InputError(f"{path}: none of its keys is in the original")
    for entry in sources.entries:
        if entry.segment.text.strip():
            yield replace(entry, target=texts.get(entry.place, ""))


def _terms(
    glossaries: Sequence[Path], path: Path, source: str | None, target: str | None
) -> list[Term]:
    if not glossaries:
        return []
    from mutatis.formats.glossary import read_terms

    if not (source and target):
        raise InputError(f"{path}: the glossary needs both languages; give --from and --to")
    return [term for glossary in glossaries for term in read_terms(glossary, source, target)]


def _text_line(path: Path, entry: Entry, finding: Finding) -> str:
    """`file:12: error: ...`, which editors and CI systems turn into a link."""
    severity = "error" if finding.hard else "warning"
    place = entry.place.removeprefix("line ")
    line = f"{path}:{place}: {severity}: {finding.message} [{finding.check}]"
    return "".join(c if c.isprintable() else repr(c)[1:-1] for c in line)


def _json_line(path: Path, entry: Entry, finding: Finding) -> str:
    where = {"file": str(path), "place": entry.place}
    texts = {"source": entry.segment.text, "target": entry.target}
    return json.dumps(where | asdict(finding) | texts, ensure_ascii=False)
