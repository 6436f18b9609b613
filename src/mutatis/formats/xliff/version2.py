"""A `unit` of XLIFF 2, whose segments each have a source, a target and a state."""

from collections.abc import Iterator, Mapping

from mutatis.formats.editing import Edit, State, length_limit
from mutatis.formats.inline import Code, as_texts, read_pieces
from mutatis.formats.xliff.units import Scope, set_target
from mutatis.formats.xmltree import Node, Tree
from mutatis.types import Entry, Fill, Segment


class SegmentedUnit:
    def __init__(self, node: Node, scope: Scope, counts_characters: bool) -> None:
        self._segments: list[tuple[Node, Node]] = []  # each with its source
        self.entries: list[Entry] = []
        self.codes: list[dict[str, Code]] = []
        limit = _size_restriction(node) if counts_characters else None
        several = len(node.findall("segment")) > 1
        protected_source: set[str | None] = set()
        protected_target: set[str | None] = set()
        number = 0
        for part in node:
            source, target = part.find("source"), part.find("target")
            if part.tag not in ("segment", "ignorable") or source is None:
                continue
            text, translation, codes = as_texts(
                read_pieces(source, protected_source),
                read_pieces(target, protected_target) if target else [""],
            )
            number += part.tag == "segment"
            if part.tag == "ignorable" or not text.strip():
                continue
            locked = scope.attributes.get("translate") == "no"
            state = "locked" if locked else _state(part, text, translation)
            place = f"unit {node.get('id')}" + (
                f", segment {part.get('id') or number}" if several else ""
            )
            segment = Segment(
                text, node.get("name") or "", "\n".join(scope.notes), max_length=limit
            )
            self.entries.append(Entry(place, segment, translation, state))
            self.codes.append(codes)
            self._segments.append((part, source))

    def edits(self, tree: Tree, fills: Mapping[int, Fill]) -> Iterator[Edit]:
        for index, fill in fills.items():
            segment, source = self._segments[index]
            state = "initial" if fill.needs_review else "translated"
            yield tree.set_attributes(segment, {"state": state, "subState": None})
            yield set_target(tree, source, segment.find("target"), fill.text, {})


def counts_characters(file: Node) -> bool:
    """Whether the file's size restrictions are in characters, not in a tool's own measure."""
    profiles = file.find("profiles")
    return not profiles or profiles.get("generalProfile") in (None, "", "xliff:codepoints")


def _state(segment: Node, source: str, target: str) -> State:
    state = segment.get("state")
    if not target.strip():
        return "locked" if state in ("reviewed", "final") else "empty"
    # The default is "initial", but many tools write finished work with no state at all.
    return "draft" if state == "initial" or (not state and target == source) else "reviewed"


def _size_restriction(unit: Node) -> int | None:
    limits = (value for key, value in unit.attrib.items() if key.endswith(":sizeRestriction"))
    return length_limit(next(limits, "").rpartition(",")[2])  # "[minimum,]maximum"
