"""Finding a table's header row, and in it the columns of the two languages."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from mutatis.formats.stated import LanguageError, choose_variant
from mutatis.languages import has_name, recognize

Row = Sequence[str]
Purpose = Literal["translation", "memory", "glossary"]
Found = tuple[int | None, int | None]  # the source's column and the target's

HEADER_ROWS = 30  # a title, notes and empty rows may stand above the header
_TITLE_ROWS = 4  # of those, how many may have several cells

_ROLES = {
    "source": (
        "source",
        "src",
        "msgid",
        "original",
        "term",
        "source text",
        "source term",
        "source string",
    ),
    "target": (
        "target",
        "tgt",
        "trg",
        "msgstr",
        "translation",
        "target text",
        "target term",
        "translated text",
    ),
    "context": ("context", "msgctxt", "key", "id", "string id", "identifier", "name", "resname"),
    "notes": (
        "note",
        "notes",
        "comment",
        "comments",
        "description",
        "definition",
        "developer comments",
    ),
    "limit": ("max length", "maxlength", "max chars", "character limit"),
    "fuzzy": ("fuzzy",),
    "status": ("status", "state"),
}
_ROLE_OF = {label: role for role, labels in _ROLES.items() for label in labels}
_AROUND_LANGUAGE = re.compile(
    r"(?i)(?<![a-z])(source|target|translation|text|term|string|value|label)s?(?![a-z])"
)
_NUMBERING = ("id", "no")  # also the codes of Indonesian and Norwegian


@dataclass(frozen=True)
class Columns:
    """Where things are, counted from 0."""

    header: int  # the row; -1 if there is none
    source: int
    target: int | None  # None if the table has no such column yet
    source_language: str | None = None
    target_language: str | None = None
    labels: Row = ()

    def having(self, role: str) -> list[int]:
        return [
            i
            for i, label in enumerate(self.labels)
            if _role(label) == role and i not in (self.source, self.target)
        ]


def find_header(
    path: Path, rows: Sequence[Row], source: str | None, target: str | None, purpose: Purpose
) -> Columns | None:
    """The first row that names both columns, or else the first that names the source's."""
    partial = None
    full_rows = 0
    for index, row in enumerate(rows[:HEADER_ROWS]):
        languages = _languages(row, (source,) if purpose == "translation" else (source, target))
        if len(set(languages.values())) == 1 < len(languages):
            languages = {}  # the pair "German", "Deutsch"
        first, second = _both_columns(path, row, languages, source, target)
        if purpose != "translation" and not full_rows:
            first, second = _by_elimination(row, languages, first, second)
        if first is not None:
            named = languages.get(first), None if second is None else languages.get(second)
            if second is not None:
                return Columns(index, first, second, *named, row)
            partial = partial or Columns(index, first, None, *named, row)
        full_rows += len(_filled(row)) > 1
        if full_rows > (1 if partial else _TITLE_ROWS):
            break  # this is data, which may say "English" too
    return partial if purpose == "translation" else None


def without_header(rows: Sequence[Row], purpose: Purpose) -> Columns | None:
    """Two columns are source and target. A glossary's third holds notes."""
    used = sorted({column for row in rows for column in _filled(row)}) or [0]
    first = next((row for row in rows if len(_filled(row)) >= min(2, len(used))), ())
    languages = set(_languages(first, ()).values())
    has_keys = any(cell.strip().lower() in ("key", "id") for cell in first[:1])
    if len(languages) >= min(2, len(used)) or has_keys:
        return None  # a header, though not for our languages
    if len(used) == 1:
        return Columns(-1, used[0], None) if purpose == "translation" or not first else None
    if len(used) == 2 or (len(used) == 3 and purpose == "glossary"):
        return Columns(-1, used[0], used[1], labels=["note"] * (used[-1] + 1))
    return None


def no_columns(
    path: Path, rows: Sequence[Row], source: str | None, target: str | None
) -> LanguageError:
    widest = max(rows[:HEADER_ROWS], key=lambda row: len(_filled(row)), default=())
    cells = ", ".join(repr(cell[:30]) for cell in widest[:8])
    return LanguageError(
        f"{path}: found no columns for {source or 'the source'} and {target or 'the target'} "
        f"among {cells}; head each with its language's code or name, or 'source' and 'target'"
    )


def _both_columns(
    path: Path, row: Row, languages: dict[int, str], source: str | None, target: str | None
) -> Found:
    """A language that was not asked for is the first that the row names, or the only other."""
    second = _column(path, row, languages, target, "target")
    others = {i: code for i, code in languages.items() if i != second}
    first = _column(path, row, others, source, "source")
    if first is None and source is None:
        first = next(iter(others), None)
    rest = [i for i in others if i != first]
    if second is None and target is None and len(rest) == 1:
        second = rest[0]
    return first, second


def _by_elimination(
    row: Row, languages: dict[int, str], first: int | None, second: int | None
) -> Found:
    """If one of two columns names one language of ours, an unknown label stands for the other."""
    unknown = [i for i in _filled(row) if i not in languages and not _role(row[i])]
    if len(_filled(row)) != 2 or len(unknown) != 1:
        return first, second
    if first in languages:
        return first, unknown[0]
    return unknown[0] if second in languages else first, second


def _column(
    path: Path, row: Row, languages: dict[int, str], wanted: str | None, role: str
) -> int | None:
    codes = choose_variant(path, wanted, languages.values()) if wanted else []
    by_language = (i for i, code in languages.items() if code in codes)
    by_role = (i for i, cell in enumerate(row) if _role(cell) == role)
    return next(by_language, next(by_role, None))


def _filled(row: Row) -> list[int]:
    return [i for i, cell in enumerate(row) if cell.strip()]


def _role(label: str) -> str | None:
    return _ROLE_OF.get(" ".join(re.split(r"[\s_.-]+", label.strip().lower())))


def _languages(row: Row, needed: tuple[str | None, ...]) -> dict[int, str]:
    """The language of each cell that names one.

    "ID" or "No" numbers the rows if it comes first or stands beside "target", unless it is the
    only column for a language that is `needed`.
    """
    languages = {i: code for i, cell in enumerate(row) if (code := _language(cell))}
    has_target = "target" in map(_role, row)
    for column, code in list(languages.items()):
        if row[column].strip(" .").lower() in _NUMBERING and (column == 0 or has_target):
            is_only = list(languages.values()).count(code) == 1
            if has_target or not (is_only and code in needed):
                del languages[column]
    return languages


def _language(label: str) -> str | None:
    """The language in "de", "German", "Source (de-DE)" or "text_de"."""
    if len(label) > 60:
        return None
    bare = _AROUND_LANGUAGE.sub("", label).strip(" _-:.")
    code = recognize(bare) or recognize(bare.strip("()[] "))
    # Most words of three letters, such as "key", are the code of some small language.
    return code if code and has_name(code) else None
