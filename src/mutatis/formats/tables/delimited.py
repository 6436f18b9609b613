"""CSV and TSV. Writing replaces single cells, so the rest keeps its quotes and line ends."""

import csv
import io
import re
from collections.abc import Callable, Mapping
from itertools import islice
from pathlib import Path
from typing import TYPE_CHECKING, Any

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, encode_like
from mutatis.formats.tables.columns import HEADER_ROWS
from mutatis.formats.tables.sheet import Cell, Position, Sheet
from mutatis.types import Rendered

if TYPE_CHECKING:
    from _csv import Reader

_DELIMITERS = ",;\t|"
_QUOTED = r'"(?:[^"]++|"")*+"'
_SIGNS = ("=", "+", "-", "@")
# What a spreadsheet would run, as opposed to a dash before a list item.
_FORMULA = re.compile(r"\s*(?:=|[-+@].*(?:\w\(|\|))", re.DOTALL)


class DelimitedTable:
    def __init__(
        self, path: Path, data: bytes, has_header: Callable[[list[list[str]]], bool]
    ) -> None:
        self._data = data
        self._lines = io.StringIO(decode(path, data), newline="").readlines()
        self._delimiter = self._find_delimiter(path, has_header)
        self._space = " " if self._is_spaced() else ""
        self._quoting = self._delimiter != "\t" or self._tabs_are_quoted()
        self._records: list[str] = []
        rows, line = [], 0
        reader = self._reader(
            self._delimiter, self._quoting, strict=True, skipinitialspace=bool(self._space)
        )
        try:
            for row in reader:
                self._records.append("".join(self._lines[line : reader.line_num]))
                rows.append(
                    [cell[1:] if cell[:1] == "'" and cell[1:2] in _SIGNS else cell for cell in row]
                )
                line = reader.line_num
        except csv.Error as error:
            raise InputError(
                f"{path}, line {line + 1}: a quoted cell is malformed: {error}"
            ) from error
        if rows and re.fullmatch(r"sep=.\s*", self._records[0]):  # Excel's hint
            rows[0] = []
        self.sheets = [Sheet("", rows)]

    def objection(self, text: str) -> str | None:
        if not self._quoting and re.search(r"[\t\r\n]", text):
            return "a TSV file without quotes cannot hold a tab or a line break"
        return None

    def write(self, cells: Mapping[int, Mapping[Position, Cell]]) -> Rendered:
        records, notices = list(self._records), []
        quoted = f"{self._space and ' *'}{_QUOTED}|" if self._quoting else ""
        delimiter = re.escape(self._delimiter)
        field = re.compile(f"({quoted}[^{delimiter}]*){delimiter}")
        for (row, column), cell in cells[0].items():
            body = records[row].rstrip("\r\n")
            fields = field.findall(body + self._delimiter)
            fields += [""] * (column + 1 - len(fields))
            text, model = cell.text, fields[cell.model].removeprefix(self._space)
            if _FORMULA.match(text) or (
                text.startswith(_SIGNS) and model.lstrip('"')[:1] != text[0]
            ):
                text = f"'{text}"
                notices.append(
                    f"row {row + 1}: begins with an apostrophe, so that no spreadsheet runs it"
                )
            needs_quotes = any(sign in text for sign in f'{self._delimiter}"\r\n')
            # A source that has quotes and does not need them shows that every cell has them.
            always = model.startswith('"') and not re.search(f'[{delimiter}"\r\n]', model[1:-1])
            if self._quoting and (needs_quotes or always or fields[column] == '""'):
                text = '"' + text.replace('"', '""') + '"'
            fields[column] = self._space + text if column else text
            records[row] = self._delimiter.join(fields) + records[row][len(body) :]
        return Rendered(encode_like(self._data, "".join(records)), tuple(notices))

    def _reader(self, delimiter: str, quoting: bool, **options: Any) -> "Reader":
        quote = '"' if quoting else None
        return csv.reader(self._lines, delimiter=delimiter, quotechar=quote, **options)

    def _find_delimiter(self, path: Path, has_header: Callable[[list[list[str]]], bool]) -> str:
        """The one that shows a header of several columns, or else that splits rows most evenly."""
        if self._lines and (hint := re.fullmatch(r"sep=([,;\t|])\s*", self._lines[0])):
            return hint[1]
        usual = "," if path.suffix.lower() == ".csv" else "\t"

        def fitness(delimiter: str) -> tuple[bool, bool, float, bool]:
            try:
                rows = list(islice(self._reader(delimiter, delimiter != "\t"), 10 * HEADER_ROWS))
            except csv.Error:
                return False, False, 0, False
            widths = [len(row) for row in rows if row] or [1]
            width = max(set(widths), key=lambda width: (widths.count(width), width))
            evenness = widths.count(width) / len(widths) if width > 1 else 0
            return has_header(rows), evenness > 0, evenness, delimiter == usual

        return max(_DELIMITERS, key=fitness)

    def _is_spaced(self) -> bool:
        """Whether a space follows every delimiter, as in a file that someone typed."""
        bare = re.sub(_QUOTED, "x", "".join(self._lines[: 10 * HEADER_ROWS]))
        following = set(re.findall(f"{re.escape(self._delimiter)}([^\r\n])", bare))
        return following == {" "} and self._delimiter != "\t"

    def _tabs_are_quoted(self) -> bool:
        """Spreadsheets quote cells in TSV. In other TSV, a quotation mark is only text."""
        try:
            rows = list(self._reader("\t", True, strict=True))
        except csv.Error:
            return False
        if any("\t" in cell and "\n" in cell for row in rows for cell in row):
            return False  # a stray quote has swallowed rows
        original = "".join(self._lines).count('"')
        for style in (csv.QUOTE_MINIMAL, csv.QUOTE_ALL):
            for kept in (rows, [[cell for cell in row if cell] for row in rows]):
                written = io.StringIO()
                csv.writer(written, delimiter="\t", quoting=style).writerows(kept)
                if original and written.getvalue().count('"') == original:
                    return True
        return False
