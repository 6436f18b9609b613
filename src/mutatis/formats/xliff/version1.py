"""A `trans-unit` of XLIFF 1.0 to 1.2: one segment, or one for each `mrk` of its `seg-source`."""

from collections.abc import Iterator, Mapping
from typing import NamedTuple

from mutatis.formats.editing import Edit, length_limit, splice
from mutatis.formats.inline import Code, as_texts, read_pieces
from mutatis.formats.xliff import status
from mutatis.formats.xliff.units import Scope, set_target
from mutatis.formats.xmltree import Attributes, Node, Tree
from mutatis.types import Entry, Fill, Segment


class _Part(NamedTuple):
    source: Node
    target: Node | None
    trados: Node | None = None  # its sdl:seg


class TransUnit:
    def __init__(self, node: Node, scope: Scope) -> None:
        self._node = node
        self._target = node.find("target")
        self._parts: list[_Part] = []
        self.entries: list[Entry] = []
        self.codes: list[dict[str, Code]] = []
        parts = self._find_parts()
        for part in parts:
            self._add(part, scope, numbered=len(parts) > 1)

    def edits(self, tree: Tree, fills: Mapping[int, Fill]) -> Iterator[Edit]:
        # The standard has one state for the whole target, so any draft in it counts.
        needs_review = any(
            fills[index].needs_review if index in fills else entry.state == "draft"
            for index, entry in enumerate(self.entries)
        )
        marks = status.standard_marks(needs_review)
        if self._node.get("mq:status"):
            yield tree.set_attributes(self._node, status.memoq_marks(needs_review))
        for index, fill in fills.items():
            if trados := self._parts[index].trados:
                yield tree.set_attributes(trados, status.trados_marks(fill.needs_review))
        has_own_status = self._node.get("mq:status") or all(self._parts[i].trados for i in fills)
        if has_own_status and not (self._target and self._target.get("state")):
            marks = {}
        segmented = self._node.find("seg-source")
        if segmented and self._parts[0].source.tag == "mrk":
            yield from self._segment_edits(tree, segmented, fills, marks)
        else:
            yield set_target(
                tree, segmented or self._parts[0].source, self._target, fills[0].text, marks
            )

    def _find_parts(self) -> list[_Part]:
        source, target = self._node.find("source"), self._target
        if source is None or self._node.get("restype") == "x-gettext-domain-header":
            return []
        segmented = self._node.find("seg-source")
        if segmented is None:
            return [_Part(source, target)]
        sources, targets = _markers(segmented), _markers(target) if target else {}
        if not sources and not source.all_text().strip():  # only structure, as Trados writes it
            return []
        if not sources or (target and not targets and target.all_text().strip()):
            return [_Part(source, target)]
        # Trados calls the halves of a split segment "7 a" here and "7_x0020_a" in the marker.
        definitions = {
            (seg.get("id") or "").replace(" ", "_x0020_"): seg
            for seg in self._node.findall("seg-defs", "seg")
        }
        return [_Part(mrk, targets.get(mid), definitions.get(mid)) for mid, mrk in sources.items()]

    def _add(self, part: _Part, scope: Scope, numbered: bool) -> None:
        node = self._node
        text, target, codes = as_texts(
            read_pieces(part.source), read_pieces(part.target) if part.target else [""]
        )
        if not text.strip():
            return
        state = status.read_state(node, self._target, part.trados, text, target)
        if scope.attributes.get("translate") == "no":
            state = "locked"
        in_characters = scope.attributes.get("size-unit", "char") == "char"
        width = scope.attributes.get("maxwidth") if in_characters else None
        segment = Segment(
            text,
            context=node.get("resname") or "",
            notes="\n".join([*scope.notes, *_context_notes(node)]),
            max_length=length_limit(width or node.get("mq:maxlengthchars")),
        )
        place = f"unit {node.get('id')}" + (
            f", segment {part.source.get('mid')}" if numbered else ""
        )
        self.entries.append(Entry(place, segment, target, state))
        self.codes.append(codes)
        self._parts.append(part)

    def _segment_edits(
        self, tree: Tree, segmented: Node, fills: Mapping[int, Fill], marks: Attributes
    ) -> Iterator[Edit]:
        contents = {index: fill.text for index, fill in fills.items()}
        if marks:  # under the new state, a copy of the source would pass for a translation
            copies = (
                i for i, entry in enumerate(self.entries) if entry.state == "empty" and entry.target
            )
            contents = dict.fromkeys(copies, "") | contents
        present = [
            (marker, text) for i, text in contents.items() if (marker := self._parts[i].target)
        ]
        if self._target and len(present) == len(contents):
            yield tree.set_attributes(self._target, marks)
            yield from (tree.set_content(marker, text) for marker, text in present)
            return
        # A marker is missing, so the target takes the shape of the segmented source.
        start, end = tree.inside(segmented)
        inner = []
        for index, part in enumerate(self._parts):
            if index in contents or not part.target:
                new = tree.set_content(part.source, contents.get(index, ""))[2]
            else:
                new = tree.outer(part.target)
            inner.append((part.source.start - start, tree.end(part.source) - start, new.encode()))
        content = splice(tree.markup(start, end).encode(), inner).decode()
        yield set_target(tree, segmented, self._target, content, marks)


def _markers(parent: Node) -> dict[str, Node]:
    """The segment markers by their `mid`. They may stand inside paired codes."""

    def descend(node: Node) -> Iterator[Node]:
        for child in node:
            yield from [child] if child.get("mtype") == "seg" else descend(child)

    markers: dict[str, Node] = {}
    for index, marker in enumerate(descend(parent)):
        mid = marker.get("mid") or ""
        markers[f"{mid} {index}" if mid in markers else mid] = marker
    return markers


def _context_notes(unit: Node) -> Iterator[str]:
    for context in unit.findall("context-group", "context"):
        kind = context.get("context-type") or ""
        if kind.endswith(("comment", "context", "description")) and "mmq" not in kind:
            yield context.all_text().strip()
