"""`mutatis match`: look texts up in a memory, without a model."""

import json
import re
import sys
from collections.abc import Sequence
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter, validators

from mutatis.cli.options import Json, Paths, Source, Target
from mutatis.settings import RetrieverName, Settings
from mutatis.types import Match

_CONTROL = re.compile("[\x00-\x1f\x7f-\x9f\u2028\u2029]")


def match(
    queries: Annotated[Path, Parameter(allow_leading_hyphen=True)],
    /,
    *,
    memory: Paths,
    source: Source = None,
    target: Target = None,
    retriever: RetrieverName = "auto",
    examples: Annotated[int, Parameter(validator=validators.Number(gte=0))] = 4,
    as_json: Json = False,
) -> int:
    """Show the memory's closest pairs.

    Parameters
    ----------
    queries
        A text file with a query on each line, any file that translate reads, or - for standard
        input.
    memory
        A TMX, PO, XLIFF, CSV, TSV or xlsx file, a folder of them, or a Moses prefix. Repeatable.
    retriever
        How pairs are ranked. The scores of auto are fuzzy-match values from 0 to 100.
    examples
        The most matches for a query.
    """
    from mutatis.build import with_languages
    from mutatis.formats import read_document
    from mutatis.memory import Memory

    data = sys.stdin.buffer.read() if str(queries) == "-" else None
    document = read_document(queries, source, target, data)
    source, target = source or document.source_language, target or document.target_language
    _, source, target = with_languages(Settings(memory=memory, source=source, target=target))
    search = Memory.open(memory, source, target).retriever(retriever).search
    show = _json_line if as_json else _paragraph
    for entry in document.entries:
        [matches] = search([entry.segment.text], examples)
        sys.stdout.buffer.write(show(entry.segment.text, matches).encode(errors="backslashreplace"))
    sys.stdout.flush()
    return 0


def _json_line(query: str, matches: Sequence[Match]) -> str:
    found = [{"source": m.source, "target": m.target, "score": m.score} for m in matches]
    return json.dumps({"source": query, "matches": found}, ensure_ascii=False) + "\n"


def _paragraph(query: str, matches: Sequence[Match]) -> str:
    if not query.strip():
        return ""
    lines = [query]
    for found in matches:
        lines += f"{found.score:8.2f}  {found.source}", f"{'':8}  {found.target}"
    if not matches:
        lines.append("  no match")
    return "\n".join(map(_printable, lines)) + "\n\n"


def _printable(text: str) -> str:
    """Line breaks and a terminal's escape codes are shown, not obeyed."""
    return _CONTROL.sub(lambda control: repr(control[0])[1:-1], text)
