"""A table as a document: an entry for each row that has a source."""

from collections import defaultdict
from collections.abc import Iterator, Mapping
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats import WORKBOOK
from mutatis.formats.editing import State, length_limit, writable
from mutatis.formats.tables.columns import (
    Columns,
    Purpose,
    Row,
    find_header,
    no_columns,
    without_header,
)
from mutatis.formats.tables.delimited import DelimitedTable
from mutatis.formats.tables.sheet import Cell, Position, Sheet, Table
from mutatis.types import Entry, Fill, Rendered, Segment

# What each kind of column gets for a draft, and for an accepted translation.
_MARKS = {"fuzzy": ("True", "False"), "status": ("needs review", "translated")}
_UNREVIEWED = {
    "fuzzy": ("true", "yes", "1", "x", "fuzzy"),
    "status": ("needs", "draft", "fuzzy", "unreviewed", "rejected", "deprecated", "forbidden"),
}


class TableDocument:
    def __init__(
        self,
        path: Path,
        data: bytes,
        source: str | None,
        target: str | None,
        purpose: Purpose = "translation",
    ) -> None:
        self._path, self._data, self._purpose = path, data, purpose
        self.source_language, self.target_language = source, target
        self._table = self._open()
        self._columns = self._find_columns()
        self.entries: list[Entry] = []
        self._rows: list[tuple[int, int]] = []  # the sheet and the row of each entry
        for index, columns in self._columns.items():
            for row, entry in self._read_sheet(self._table.sheets[index], columns):
                self.entries.append(entry)
                self._rows.append((index, row))

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        kept, notices = writable(self.entries, fills, lambda _, text: self._table.objection(text))
        unwritten = len(fills) - len(kept)
        if not kept:
            return Rendered(self._data, tuple(notices), unwritten)
        by_sheet: defaultdict[int, dict[int, Fill]] = defaultdict(dict)
        for index, fill in kept.items():
            sheet, row = self._rows[index]
            by_sheet[sheet][row] = fill
        written = self._table.write(
            {sheet: self._cells(sheet, rows) for sheet, rows in by_sheet.items()}
        )
        return Rendered(written.data, (*notices, *written.notices), unwritten)

    def _open(self) -> Table:
        if self._path.suffix.lower() in WORKBOOK:
            from mutatis.formats.tables.workbook import Workbook

            return Workbook(self._path, self._data)
        return DelimitedTable(self._path, self._data, lambda rows: self._header(rows) is not None)

    def _header(self, rows: list[list[str]]) -> Columns | None:
        return find_header(
            self._path, rows, self.source_language, self.target_language, self._purpose
        )

    def _find_columns(self) -> dict[int, Columns]:
        """Every sheet with a header counts. If none has one, the first that has content does."""
        sheets, found = self._table.sheets, {}
        for index, sheet in enumerate(sheets):
            if columns := self._header(sheet.rows):
                found[index] = columns
                self.source_language = self.source_language or columns.source_language
                self.target_language = self.target_language or columns.target_language
        if found or not sheets:
            return found
        first = next((i for i, sheet in enumerate(sheets) if any(map(any, sheet.rows))), 0)
        if columns := without_header(sheets[first].rows, self._purpose):
            return {first: columns}
        raise no_columns(self._path, sheets[first].rows, self.source_language, self.target_language)

    def _read_sheet(self, sheet: Sheet, columns: Columns) -> Iterator[tuple[int, Entry]]:
        roles = {role: columns.having(role) for role in ("context", "notes", "limit", *_MARKS)}
        target = -1 if columns.target is None else columns.target
        for index in range(columns.header + 1, len(sheet.rows)):
            row = sheet.rows[index]
            text = _cell(row, columns.source)
            if not text.strip() or (columns.header >= 0 and row == columns.labels):
                continue  # a header may be repeated further down
            place = f"{sheet.name}, row {index + 1}" if sheet.name else f"row {index + 1}"
            if (
                not sheet.name
                and columns.header >= 0
                and any(map(str.strip, row[len(columns.labels) :]))
            ):
                raise InputError(
                    f"{self._path}, {place}: has more cells than the header; "
                    "a cell that holds the separator needs quotes"
                )
            values = {
                role: [v for i in where if (v := _cell(row, i).strip())]
                for role, where in roles.items()
            }
            segment = Segment(
                text,
                context=" ".join(values["context"]),
                notes="\n".join(values["notes"]),
                max_length=length_limit(next(iter(values["limit"]), None)),
            )
            state = _state(sheet, (index, target), values)
            yield index, Entry(place, segment, _cell(row, target), state)

    def _cells(self, sheet: int, fills: Mapping[int, Fill]) -> dict[Position, Cell]:
        columns, rows = self._columns[sheet], self._table.sheets[sheet].rows
        cells, target = {}, columns.target
        if target is None:
            formulas = (column for _, column in self._table.sheets[sheet].formulas)
            used = (i for row in rows for i, cell in enumerate(row) if cell)
            target = max(max(used), max(formulas, default=0)) + 1
            filled = (i for i, row in enumerate(rows) if i >= columns.header and any(row))
            cells = {(index, target): Cell("", columns.source) for index in filled}
            if columns.header >= 0:
                cells[columns.header, target] = Cell(
                    self.target_language or "target", columns.source
                )
        marks = [
            (column, words) for role, words in _MARKS.items() for column in columns.having(role)
        ]
        for row, fill in fills.items():
            cells[row, target] = Cell(fill.text, columns.source, fill.needs_review)
            for column, (draft, accepted) in marks:
                cells[row, column] = Cell(draft if fill.needs_review else accepted, columns.source)
        return cells


def _cell(row: Row, column: int) -> str:
    return row[column] if 0 <= column < len(row) else ""


def _state(sheet: Sheet, target: Position, values: Mapping[str, list[str]]) -> State:
    if target in sheet.formulas or "locked" in map(str.lower, values["status"]):
        return "locked"
    if not _cell(sheet.rows[target[0]], target[1]).strip():
        return "empty"
    marked = any(
        value.lower().startswith(words)
        for role, words in _UNREVIEWED.items()
        for value in values[role]
    )
    return "draft" if marked or target in sheet.drafts else "reviewed"
