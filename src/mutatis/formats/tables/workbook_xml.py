"""Setting cells in a workbook's own XML, which leaves every other part of it as it was."""

import posixpath
import re
from collections.abc import Iterator, Mapping
from itertools import groupby
from pathlib import Path
from zipfile import ZipFile

from openpyxl.utils import coordinate_to_tuple, get_column_letter

from mutatis.formats.editing import Edit
from mutatis.formats.tables.sheet import Cell, Position
from mutatis.formats.xmltree import ILLEGAL, Node, Tree, element, escape, with_attributes

DRAFT_COLOR = "FFFFF3C4"  # pale yellow, and in no palette of Excel's

# Excel writes a control character as "_x0001_", so text of that shape needs escaping too.
_ESCAPED = re.compile(f"{ILLEGAL.pattern}|_(?=x[0-9A-Fa-f]{{4}}_)")


class _Styles:
    """Gives each cell format a twin with, or without, the colour of a draft."""

    def __init__(self, tree: Tree) -> None:
        self._tree = tree
        self._fills = tree.root.findall("fills", "fill")
        self._formats = tree.root.findall("cellXfs", "xf")
        ours = (i for i, fill in enumerate(self._fills) if DRAFT_COLOR in tree.outer(fill))
        self._draft_fill = str(next(ours, len(self._fills)))
        self._twins: dict[tuple[int, str], int] = {}

    def marked(self, style: str | None, draft: bool) -> str | None:
        index = int(style or 0)
        if not self._fills or index >= len(self._formats):
            return style
        if (self._formats[index].get("fillId") == self._draft_fill) == draft:
            return style
        key = index, self._draft_fill if draft else "0"
        return str(self._twins.setdefault(key, len(self._formats) + len(self._twins)))

    def render(self) -> bytes:
        tree, edits = self._tree, []
        if self._twins and int(self._draft_fill) == len(self._fills):
            name = tree.root.sibling_name
            color = element(name("fgColor"), {"rgb": DRAFT_COLOR}, "")
            pattern = element(name("patternFill"), {"patternType": "solid"}, color)
            edits += self._append("fills", [element(name("fill"), {}, pattern)])
        twins = []
        for index, fill in self._twins:
            tag = tree.start_tag(self._formats[index])
            rest = tree.outer(self._formats[index]).removeprefix(tag)
            twins.append(with_attributes(tag, {"fillId": fill, "applyFill": "1"}) + rest)
        return tree.render(edits + self._append("cellXfs", twins) if twins else [])

    def _append(self, tag: str, children: list[str]) -> list[Edit]:
        parent = self._tree.root.findall(tag)[0]
        count = self._tree.set_attributes(parent, {"count": str(len(parent) + len(children))})
        return [count, (parent.close, parent.close, "".join(children))]


def edited_parts(
    path: Path, archive: ZipFile, cells: Mapping[str, Mapping[Position, Cell]]
) -> dict[str, bytes]:
    """The new content of each part that changes. `cells` are given by the names of sheets."""

    def parse(part: str) -> Tree:
        return Tree(path / part, archive.read(part))

    def relations(part: str) -> dict[str, str]:
        """The parts that this one points at, by identifier and by kind."""
        folder, name = posixpath.split(part)
        found = {}
        for relation in parse(posixpath.join(folder, "_rels", f"{name}.rels")).root:
            target = posixpath.normpath(posixpath.join(folder, relation.get("Target") or ""))
            kind = posixpath.basename(relation.get("Type") or "")
            found[kind] = found[relation.get("Id") or ""] = target.lstrip("/")
        return found

    main = relations("")["officeDocument"]
    related = relations(main)
    styles = _Styles(parse(related["styles"]) if "styles" in related else Tree(path, b"<none/>"))
    parts = {}
    for sheet in parse(main).root.findall("sheets", "sheet"):
        if changed := cells.get(sheet.get("name") or ""):
            part = next(
                related[value] for key, value in sheet.attrib.items() if key.endswith(":id")
            )
            tree = parse(part)
            parts[part] = tree.render(list(_sheet_edits(tree, changed, styles)))
    return parts | {related.get("styles", ""): styles.render()}


def _sheet_edits(tree: Tree, cells: Mapping[Position, Cell], styles: _Styles) -> Iterator[Edit]:
    rows, number = {}, 0
    for node in tree.root.findall("sheetData", "row"):
        number = int(float(node.get("r") or number + 1))
        rows[number - 1] = node
    for row, positions in groupby(sorted(cells), key=lambda position: position[0]):
        changed = {column: cells[row, column] for _, column in positions if cells[row, column].text}
        if changed:
            yield from _row_edits(tree, rows[row], row, changed, styles)
    for dimension in tree.root.findall("dimension"):
        last = re.search(r"[A-Z]{1,3}[0-9]+$", dimension.get("ref") or "")
        height, width = coordinate_to_tuple(last[0]) if last else (1, 1)
        if (needed := max(column for _, column in cells) + 1) > width:
            corner = f"{get_column_letter(needed)}{max(height, number)}"
            yield tree.set_attributes(dimension, {"ref": f"A1:{corner}"})


def _row_edits(
    tree: Tree, node: Node, row: int, cells: Mapping[int, Cell], styles: _Styles
) -> Iterator[Edit]:
    present, column = {}, -1
    for child in node.findall("c"):
        reference = child.get("r")
        column = coordinate_to_tuple(reference)[1] - 1 if reference else column + 1
        present[column] = child
    if node.get("spans") and max(cells) > column:
        yield tree.set_attributes(node, {"spans": None})  # an optional hint, now out of date
    for column, cell in cells.items():
        old = present.get(column)
        model = old or present.get(cell.model)
        style = styles.marked(model.get("s") if model else None, cell.draft)
        text = escape(_ESCAPED.sub(lambda found: f"_x{ord(found[0]):04X}_", cell.text))
        # An inline string is never taken for a formula, a number or a date.
        string = element(node.sibling_name("t"), {"xml:space": "preserve"}, text)
        attributes = {
            "r": f"{get_column_letter(column + 1)}{row + 1}",
            "s": style,
            "t": "inlineStr",
        }
        new = element(
            node.sibling_name("c"), attributes, element(node.sibling_name("is"), {}, string)
        )
        if old:
            yield old.start, tree.end(old), new
        else:
            earlier = (tree.end(child) for other, child in present.items() if other < column)
            start = max(earlier, default=tree.inside(node)[0])
            yield start, start, new
