"""xlsx workbooks. openpyxl reads them, but saving with it would lose charts, shapes and more."""

import io
import warnings
import zipfile
from collections.abc import Mapping
from pathlib import Path

import openpyxl
from openpyxl.styles import PatternFill
from openpyxl.utils.escape import unescape

from mutatis.errors import InputError
from mutatis.formats.tables.sheet import Cell, Position, Sheet
from mutatis.formats.tables.workbook_xml import DRAFT_COLOR, edited_parts
from mutatis.types import Rendered

MAX_UNPACKED = 100 * 2**20
MAX_CELLS = 10_000_000
MAX_CHARACTERS = 100_000_000
_MAX_RATIO = 200  # real sheets pack to a tenth or so
_MAX_CELL_LENGTH = 32_767  # Excel's


class Workbook:
    def __init__(self, path: Path, data: bytes) -> None:
        self._path, self._data = path, data
        try:
            self._check_size()
            with warnings.catch_warnings():
                warnings.simplefilter("ignore")  # about features that only saving would lose
                self.sheets = self._read()
        except InputError:
            raise
        except Exception as error:  # openpyxl lets out whatever a damaged part makes it raise
            reason = str(error).partition("\n")[0]
            raise InputError(
                f"{path}: not an xlsx workbook, or a damaged or encrypted one: {reason}"
            ) from error

    def objection(self, text: str) -> str | None:
        too_long = len(text) > _MAX_CELL_LENGTH
        return f"a cell holds at most {_MAX_CELL_LENGTH:,} characters" if too_long else None

    def write(self, cells: Mapping[int, Mapping[Position, Cell]]) -> Rendered:
        output = io.BytesIO()
        with zipfile.ZipFile(io.BytesIO(self._data)) as old, zipfile.ZipFile(output, "w") as new:
            by_name = {self.sheets[index].name: changed for index, changed in cells.items()}
            parts = edited_parts(self._path, old, by_name)
            for member in old.infolist():
                new.writestr(member, parts.get(member.filename) or old.read(member))
        return Rendered(output.getvalue())

    def _check_size(self) -> None:
        with zipfile.ZipFile(io.BytesIO(self._data)) as archive:
            # zipfile never unpacks more than a member declares.
            unpacked = sum(member.file_size for member in archive.infolist())
            limit = min(MAX_UNPACKED, max(2**22, _MAX_RATIO * len(self._data)))
            if unpacked > limit:
                raise InputError(
                    f"{self._path}: unpacks to {unpacked / 2**20:,.0f} MB, and the limit for a "
                    f"workbook of its size is {limit / 2**20:,.0f} MB; save the sheet as CSV"
                )
            if archive.testzip():
                raise zipfile.BadZipFile("a checksum is wrong")

    def _read(self) -> list[Sheet]:
        book = openpyxl.load_workbook(io.BytesIO(self._data), read_only=True, keep_links=False)
        sheets, size, characters = [], 0, 0
        for worksheet in book.worksheets:
            worksheet.reset_dimensions()  # some programs state them wrongly
            sheet = Sheet(worksheet.title, [])
            for row, cells in enumerate(worksheet.iter_rows()):
                size += len(cells) + 1
                if size > MAX_CELLS:
                    raise InputError(f"{self._path}: spans more than {MAX_CELLS:,} cells")
                texts = [""] * len(cells)
                for column, cell in enumerate(cells):
                    if cell.data_type in ("f", "e"):
                        sheet.formulas.add((row, column))
                    elif cell.value is not None:
                        texts[column] = unescape(str(cell.value))
                        characters += len(texts[column])  # many cells may share one long text
                        if characters > MAX_CHARACTERS:
                            raise InputError(
                                f"{self._path}: holds more than {MAX_CHARACTERS:,} characters"
                            )
                        if cell.has_style and _is_draft(cell.fill):
                            sheet.drafts.add((row, column))
                sheet.rows.append(texts)
            sheets.append(sheet)
        return sheets


def _is_draft(fill: object) -> bool:
    return (
        isinstance(fill, PatternFill)
        and fill.patternType == "solid"
        and str(fill.fgColor.rgb)[2:] == DRAFT_COLOR[2:]
    )
