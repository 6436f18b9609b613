"""XML whose elements know their byte offsets, so that an edit leaves all other bytes alone."""

import re
from collections.abc import Iterator, Mapping
from pathlib import Path
from xml.parsers import expat

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, encode_like
from mutatis.formats.editing import MAX_DEPTH, Edit, splice

ILLEGAL = re.compile("[\0-\x08\x0b\x0c\x0e-\x1f\ud800-\udfff\ufffe\uffff]")
NO_ENTITIES = "entities other than XML's own are not expanded; write the characters themselves"

_DECLARED = re.compile(rb"""<\?xml[^>]*?\sencoding\s*=\s*["'](?!utf-?(?:8|16))([\w.:-]+)""", re.I)
_START_TAG = re.compile(rb"""<(?:[^"'>]++|"[^"]*+"|'[^']*+')*+>""")
_ATTRIBUTE = re.compile(r"""\s+([^\s=]+)\s*=\s*(?:"[^"]*"|'[^']*')""")
_TEXT = str.maketrans({"&": "&amp;", "<": "&lt;", ">": "&gt;", "\r": "&#13;"})
_VALUE = _TEXT | str.maketrans({'"': "&quot;", "\n": "&#10;", "\t": "&#9;"})

Attributes = Mapping[str, str | None]  # None removes one


class Node:
    """Looks like an ElementTree element. `tag` is the local name; attributes keep their prefix."""

    __slots__ = ("attrib", "children", "close", "name", "start", "tag", "tail", "text")

    def __init__(self, name: str, attrib: dict[str, str], start: int) -> None:
        self.name, self.tag, self.attrib = name, name.rpartition(":")[2], attrib
        self.start = self.close = start  # of the start tag and of the end tag
        self.text = self.tail = ""
        self.children: list[Node] = []

    def __iter__(self) -> Iterator["Node"]:
        return iter(self.children)

    def __len__(self) -> int:
        return len(self.children)

    def __bool__(self) -> bool:
        return True

    def get(self, key: str) -> str | None:
        return self.attrib.get(key)

    def find(self, tag: str) -> "Node | None":
        for child in self.children:
            if child.tag == tag:
                return child
        return None

    def findall(self, *steps: str) -> list["Node"]:
        nodes = [self]
        for tag in steps:
            nodes = [child for node in nodes for child in node.children if child.tag == tag]
        return nodes

    def all_text(self) -> str:
        return self.text + "".join(child.all_text() + child.tail for child in self.children)

    def sibling_name(self, tag: str) -> str:
        """The name of another element of this one's namespace."""
        return self.name.removesuffix(self.tag) + tag


class Tree:
    """A parsed file. Offsets count bytes of its UTF-8 form, whatever its own encoding is."""

    def __init__(self, path: Path, data: bytes) -> None:
        self._original = data
        declared = _DECLARED.match(data)
        self._encoding = declared[1].decode() if declared else None
        self._data = decode(path, data, self._encoding).encode(errors="replace")
        self.root = _parse(path, self._data)

    def markup(self, start: int, end: int) -> str:
        return self._data[start:end].decode()

    def start_tag(self, node: Node) -> str:
        return self.markup(node.start, self._after_tag(node.start))

    def inside(self, node: Node) -> tuple[int, int]:
        start = self._after_tag(node.start)
        return start, start if self._data[start - 2 : start] == b"/>" else node.close

    def end(self, node: Node) -> int:
        start = self._after_tag(node.start)
        return start if self._data[start - 2 : start] == b"/>" else self._after_tag(node.close)

    def outer(self, node: Node) -> str:
        return self.markup(node.start, self.end(node))

    def indent(self, node: Node) -> str:
        """The line break and the spaces before an element that starts its line."""
        before = self._data[max(0, node.start - 200) : node.start]
        space = before[len(before.rstrip()) :].decode()
        found = re.search(r"\r?\n[ \t]*\Z", space)
        return found[0] if found else ""

    def set_attributes(self, node: Node, attributes: Attributes) -> Edit:
        return (
            node.start,
            self._after_tag(node.start),
            with_attributes(self.start_tag(node), attributes),
        )

    def set_content(self, node: Node, content: str, attributes: Attributes | None = None) -> Edit:
        tag = with_attributes(self.start_tag(node), attributes or {})
        if tag.endswith("/>"):
            tag = tag[:-2].rstrip() + ">"
        return node.start, self.end(node), f"{tag}{content}</{node.name}>"

    def render(self, edits: list[Edit]) -> bytes:
        if not edits:
            return self._original
        data = splice(self._data, ((start, end, text.encode()) for start, end, text in edits))
        return encode_like(self._original, data.decode(), self._encoding, "xmlcharrefreplace")

    def _after_tag(self, start: int) -> int:
        tag = _START_TAG.match(self._data, start)
        return tag.end() if tag else start


def escape(text: str) -> str:
    return text.translate(_TEXT)


def element(name: str, attributes: Attributes, content: str) -> str:
    return f"{with_attributes(f'<{name}>', attributes)}{content}</{name}>"


def with_attributes(tag: str, attributes: Attributes) -> str:
    """A start tag with these attributes set. The others keep their spelling."""
    if not attributes:
        return tag
    new = {
        name: "" if value is None else f' {name}="{value.translate(_VALUE)}"'
        for name, value in attributes.items()
    }
    tag = _ATTRIBUTE.sub(lambda old: new.pop(old[1], old[0]), tag)
    end = len(tag[:-1].removesuffix("/").rstrip())
    return tag[:end] + "".join(new.values()) + tag[end:]


def _parse(path: Path, data: bytes) -> Node:
    parser = expat.ParserCreate("utf-8")
    parser.buffer_text = parser.specified_attributes = True
    parser.buffer_size = 1 << 20
    stack = [Node("", {}, 0)]

    def refuse(reason: str) -> None:
        raise InputError(f"{path}, line {parser.CurrentLineNumber}: {reason}")

    def start(name: str, attributes: dict[str, str]) -> None:
        if len(stack) > MAX_DEPTH:
            refuse(f"elements are nested more than {MAX_DEPTH} deep")
        node = Node(name, attributes, parser.CurrentByteIndex)
        stack[-1].children.append(node)
        stack.append(node)

    def end(_: str) -> None:
        stack.pop().close = parser.CurrentByteIndex

    def characters(text: str) -> None:
        parent = stack[-1]
        if parent.children:
            parent.children[-1].tail += text
        else:
            parent.text += text

    parser.StartElementHandler, parser.EndElementHandler = start, end
    parser.CharacterDataHandler = characters
    parser.EntityDeclHandler = lambda *_: refuse(NO_ENTITIES)
    parser.SkippedEntityHandler = lambda *_: refuse(NO_ENTITIES)
    try:
        parser.Parse(data, True)
    except expat.ExpatError as error:
        reason = expat.ErrorString(error.code)
        raise InputError(f"{path}, line {error.lineno}: malformed XML: {reason}") from error
    return stack[0].children[0]
