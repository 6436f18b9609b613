"""What the versions of XLIFF share: units, their inherited settings, and inline markup."""

import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass
from typing import Protocol

from mutatis.formats.editing import Edit
from mutatis.formats.inline import Code, Piece
from mutatis.formats.xmltree import ILLEGAL, Attributes, Node, Tree, element, escape
from mutatis.types import Entry, Fill

_INHERITED = ("translate", "maxwidth", "size-unit")


@dataclass(frozen=True, slots=True)
class Scope:
    """What a file and its groups say about the units inside."""

    attributes: Mapping[str, str]
    notes: tuple[str, ...] = ()

    def enter(self, node: Node) -> "Scope":
        own = {key: node.attrib[key] for key in _INHERITED if key in node.attrib}
        found = [child for child in node if child.tag in ("note", "notes")]
        if not own and not found:
            return self
        notes = [
            note.all_text().strip() for child in found for note in child.findall("note") or [child]
        ]
        return Scope({**self.attributes, **own}, (*self.notes, *filter(None, notes)))


class Unit(Protocol):
    """A unit of either version, with an entry for each of its segments."""

    entries: list[Entry]
    codes: list[dict[str, Code]]

    def edits(self, tree: Tree, fills: Mapping[int, Fill]) -> Iterator[Edit]:
        """Write fills, given by their place in `entries`, whose text is already markup."""


def walk(parent: Node, scope: Scope) -> Iterator[tuple[Node, Scope]]:
    for child in parent:
        if child.tag in ("trans-unit", "unit"):
            yield child, scope.enter(child)
        elif child.tag in ("body", "group", "bin-unit"):
            yield from walk(child, scope.enter(child))


def markup(tree: Tree, pieces: list[Piece]) -> str:
    """A target's content. Its codes are the source's, byte for byte."""
    point = tree.root.sibling_name("cp")

    def code_point(character: re.Match[str]) -> str:
        return f'<{point} hex="{ord(character[0]):04X}"/>'

    written = []
    for piece in pieces:
        if isinstance(piece, str) or not isinstance(piece.element, Node):
            text = escape(piece if isinstance(piece, str) else piece.text)
            written.append(ILLEGAL.sub(code_point, text))
        elif not piece.wraps:
            written.append(tree.outer(piece.element))
        elif piece.role == "open":
            written.append(tree.start_tag(piece.element))
        else:
            written.append(f"</{piece.element.name}>")
    return "".join(written)


def set_target(
    tree: Tree, source: Node, target: Node | None, content: str, attributes: Attributes
) -> Edit:
    """Replace the target's content, or add a target after `source`."""
    if target:
        return tree.set_content(target, content, attributes)
    shared = {k: v for k, v in source.attrib.items() if k.startswith(("xml:space", "xmlns"))}
    end = tree.end(source)
    return (
        end,
        end,
        tree.indent(source)
        + element(source.sibling_name("target"), {**shared, **attributes}, content),
    )
