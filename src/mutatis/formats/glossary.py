"""Glossaries from TBX, CSV, TSV and xlsx."""

from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats import DELIMITED, WORKBOOK
from mutatis.formats.decoding import read_bytes
from mutatis.types import Term


def read_terms(path: Path, source: str, target: str) -> list[Term]:
    """The terms that have a translation. A blank target does not mean "keep as it is"."""
    suffix = path.suffix.lower()
    if suffix in (".tbx", ".tbxm", ".xml"):
        from mutatis.formats.tbx import read_tbx

        terms = list(read_tbx(path, source, target))
    elif suffix in (*DELIMITED, *WORKBOOK, ".txt"):
        from mutatis.formats.tables.document import TableDocument

        table = TableDocument(path, read_bytes(path), source, target, purpose="glossary")
        terms = [
            Term(entry.segment.text.strip(), entry.target.strip(), entry.segment.notes)
            for entry in table.entries
            if entry.state == "reviewed"
        ]
    else:
        raise InputError(f"{path}: a glossary must be a TBX, CSV, TSV or xlsx file")
    return list(dict.fromkeys(terms))
