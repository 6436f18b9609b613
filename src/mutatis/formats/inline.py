"""Inline codes of XLIFF and TMX, as `<x id="1"/>` and `<g id="2">...</g>`.

Codes are numbered by their order in the source, whatever the file calls them, so a pair from one
format matches a segment from another. A target's codes get the numbers of their source codes.
"""

import re
from collections.abc import Iterator
from dataclasses import dataclass
from typing import Literal, Protocol, Self

TAG = re.compile(r'<x id="[0-9]+"/>|<g id="[0-9]+">|</g>')

# Each language has its own number of plural branches, and Angular repeats a code in each.
_PLURAL = re.compile(r"\{\s*\w+\s*,\s*(?:plural|selectordinal)\s*,")
_WRAPPERS = {"g", "pc", "mrk", "hi"}
_OPENERS = {"bpt", "bx", "sc"}
_CLOSERS = {"ept", "ex", "ec"}
_ANNOTATIONS = {"mrk", "hi", "sm", "em"}  # a translator may add these


class Element(Protocol):
    """What lxml's elements and `xmltree.Node` share."""

    @property
    def tag(self) -> str: ...
    @property
    def text(self) -> str | None: ...
    @property
    def tail(self) -> str | None: ...
    def get(self, key: str, /) -> str | None: ...
    def __iter__(self) -> Iterator[Self]: ...
    def __len__(self) -> int: ...


@dataclass(slots=True, eq=False)
class Code:
    """An element, one end of a wrapping element, or (with no element) text to keep as it is."""

    role: Literal["open", "close", "alone"]
    name: str = ""
    element: Element | None = None
    text: str = ""
    wraps: bool = False
    partner: "Code | None" = None
    number: int = 0

    def attribute(self, *keys: str) -> str | None:
        values = (self.element.get(key) for key in keys if self.element is not None)
        return next(filter(None, values), None)


Piece = str | Code


def read_pieces(parent: Element, protected: set[str | None] | None = None) -> list[Piece]:
    """The text and codes of an element.

    `protected` holds the open `<sm translate="no"/>` markers, whose reach may span segments.
    """
    if not len(parent) and not protected:
        return [parent.text or ""]
    pieces = list(_flatten(parent, set() if protected is None else protected))
    _pair_up([piece for piece in pieces if isinstance(piece, Code)])
    return pieces


def as_texts(source: list[Piece], target: list[Piece]) -> tuple[str, str, dict[str, Code]]:
    """The source's text, the target's text, and the source's codes by their opening tags."""
    if (
        len(source) == len(target) == 1
        and isinstance(source[0], str)
        and isinstance(target[0], str)
    ):
        return source[0], target[0], {}
    if any(isinstance(piece, Code) for piece in source):
        source, target = _hide_lookalikes(source), _hide_lookalikes(target)
    codes = _leading(source)
    for number, code in enumerate(codes, 1):
        code.number = number
    if codes and _PLURAL.search(_join(source)):
        numbers = {(_identity(code), code.text): code.number for code in reversed(codes)}
        for code in (*codes, *_leading(target)):
            code.number = numbers.get((_identity(code), code.text), 0)
    _align(codes, _leading(target))
    return _join(source), _join(target), {_tag(code): code for code in codes}


def resolve(text: str, codes: dict[str, Code], unique_ids: bool) -> list[Piece] | None:
    """The pieces of a translation; None unless it has each code once, properly nested.

    In a plural message a code may go with its branch and, without `unique_ids`, be repeated.
    """
    if not codes:
        return [text]
    is_plural = bool(_PLURAL.search(text))
    unused = dict(codes)
    spare = codes if is_plural and not unique_ids else {}
    opened: list[Code] = []
    pieces: list[Piece] = []
    for index, part in enumerate(re.split(f"({TAG.pattern})", text)):
        if index % 2 == 0:
            pieces.append(part)
        elif part == "</g>" and opened:
            pieces.append(opened.pop())
        elif code := unused.pop(part, spare.get(part)):
            pieces.append(code)
            opened += [code.partner] if code.partner else []
        else:
            return None
    return None if opened or (unused and not is_plural) else pieces


def _flatten(parent: Element, protected: set[str | None]) -> Iterator[Piece]:
    if parent.text:
        yield Code("alone", text=parent.text) if protected else parent.text
    for child in parent:
        name = child.tag.rpartition("}")[2]
        kept = child.get("translate") == "no" or child.get("mtype") in (
            "protected",
            "x-sdl-deleted",
        )
        if name == "cp" and re.fullmatch(
            "(?i)0*(10|[0-9a-f])?[0-9a-f]{1,4}", point := child.get("hex") or ""
        ):
            yield chr(int(point, 16))
        elif name in _WRAPPERS and not kept and (child.text or len(child)):
            yield Code("open", name, child, wraps=True)
            yield from _flatten(child, protected)
            yield Code("close", name, child, wraps=True)
        else:
            yield Code(
                "open" if name in _OPENERS else "close" if name in _CLOSERS else "alone",
                name,
                child,
                child.text or "",
            )
            if name == "sm" and kept:
                protected.add(child.get("id"))
            elif name == "em":
                protected.discard(child.get("startRef"))
        if child.tail:
            yield Code("alone", text=child.tail) if protected else child.tail


def _pair_up(codes: list[Code]) -> None:
    """Give partners to the codes that nest. One that overlaps or has no other end stands alone."""
    opened: list[Code] = []
    for code in codes:
        if code.role == "open":
            opened.append(code)
        elif code.role == "close":
            link = code.attribute("startRef", "rid", "i", "id")
            for depth in range(len(opened) - 1, -1, -1):
                start = opened[depth]
                if start.wraps == code.wraps and (
                    code.wraps or link == start.attribute("rid", "i", "id")
                ):
                    start.partner, code.partner = code, start
                    del opened[depth:]
                    break
                if start.wraps:
                    break
    for code in codes:
        if not code.partner:
            code.role = "alone"


def _hide_lookalikes(pieces: list[Piece]) -> list[Piece]:
    """Text that looks like one of our tags becomes a code, so that it is written back as text."""
    hidden: list[Piece] = []
    for piece in pieces:
        if isinstance(piece, str) and "<" in piece:
            parts = enumerate(re.split(f"({TAG.pattern})", piece))
            hidden += [Code("alone", text=part) if index % 2 else part for index, part in parts]
        else:
            hidden.append(piece)
    return hidden


def _leading(pieces: list[Piece]) -> list[Code]:
    return [piece for piece in pieces if isinstance(piece, Code) and piece.role != "close"]


def _align(source: list[Code], target: list[Code]) -> None:
    """Match codes by their identifiers, then by their content, then by their order."""
    free = source
    for key in (_identity, _content, _kind):
        waiting: dict[object, list[Code]] = {}
        for code in reversed(free):
            waiting.setdefault(key(code), []).append(code)
        for code in target:
            if not code.number and (equal := waiting.get(key(code))):
                code.number = equal.pop().number
        if all(code.number for code in target):
            return
        taken = {code.number for code in target}
        free = [code for code in free if code.number not in taken]
    extra = (code for code in target if not code.number and code.name not in _ANNOTATIONS)
    for number, code in enumerate(extra, len(source) + 1):
        code.number = number


def _identity(code: Code) -> object:
    return (
        code.role,
        code.name,
        code.attribute("x", "id", "startRef") or code.text or code.attribute("i"),
    )


def _content(code: Code) -> object:
    return code.role, code.name, code.text


def _kind(code: Code) -> object:
    return code.role, code.name


def _join(pieces: list[Piece]) -> str:
    return "".join(piece if isinstance(piece, str) else _tag(piece) for piece in pieces)


def _tag(code: Code) -> str:
    if code.role == "close":
        return "</g>" if code.partner and code.partner.number else ""
    if not code.number:
        return ""
    return f'<g id="{code.number}">' if code.role == "open" else f'<x id="{code.number}"/>'
