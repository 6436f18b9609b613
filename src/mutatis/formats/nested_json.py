"""Nested JSON. The output has the input's shape and layout, with its string values translated."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, encode_like
from mutatis.formats.editing import MAX_DEPTH, Edit, splice, writable
from mutatis.types import Entry, Fill, Rendered, Segment

# The json module checks the syntax and reads the strings. This only finds where values are.
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}\[\]]|[^\s{}\[\]",:]+')
_NON_ASCII_ESCAPE = re.compile(r"\\u(?!00[0-7])")


@dataclass(slots=True)
class _Value:
    member_start: int  # of its key, if it has one
    start: int
    end: int = 0
    index: int | None = None  # of its entry
    children: list["_Value"] = field(default_factory=list)


class JsonDocument:
    """A key with no translation is left out, so that programs fall back on their default language.

    Programs take an array whole, and a gap would shift it, so there the source text stays.
    """

    def __init__(self, path: Path, data: bytes, source: str | None, target: str | None) -> None:
        self.source_language, self.target_language = source, target
        self._path, self._data = path, data
        self._text = decode(path, data)
        self.entries: list[Entry] = []
        try:
            json.loads(self._text, parse_int=str)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
        except RecursionError:
            raise self._too_deep() from None
        tokens = _TOKEN.finditer(self._text)
        self._root = self._read(next(tokens), tokens, ())

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        kept, notices = writable(self.entries, fills)
        unwritten = len(fills) - len(kept)
        escaped = self._text.isascii() and bool(_NON_ASCII_ESCAPE.search(self._text))
        edits: list[Edit] = []
        pending = [(self._root, False)]
        while pending:
            value, in_array = pending.pop()
            if value.index is None:
                in_array = in_array or self._text[value.start] == "["
                stay = [
                    in_array or child.index is None or child.index in kept
                    for child in value.children
                ]
                edits += _removals(value, stay)
                pending += [
                    (child, in_array)
                    for child, stays in zip(value.children, stay, strict=True)
                    if stays
                ][::-1]
            elif value.index in kept:
                edits.append(
                    (
                        value.start,
                        value.end,
                        json.dumps(kept[value.index].text, ensure_ascii=escaped),
                    )
                )
            else:
                place = self.entries[value.index].place
                notices.append(f"{place}: keeps its source text, since it cannot be left out")
        return Rendered(
            encode_like(self._data, splice(self._text, edits)), tuple(notices), unwritten
        )

    def _read(
        self, token: re.Match[str], tokens: Iterator[re.Match[str]], keys: tuple[str | int, ...]
    ) -> _Value:
        if len(keys) > MAX_DEPTH:
            raise self._too_deep()
        value = _Value(token.start(), token.start(), token.end())
        if token[0] in ("{", "["):
            while (first := next(tokens))[0] not in ("}", "]"):
                if token[0] == "[":
                    child = self._read(first, tokens, (*keys, len(value.children)))
                else:
                    child = self._read(next(tokens), tokens, (*keys, json.loads(first[0])))
                    child.member_start = first.start()
                value.children.append(child)
            value.end = first.end()
        elif token[0].startswith('"') and (text := json.loads(token[0])).strip():
            value.index = len(self.entries)
            where = _path(keys)
            self.entries.append(Entry(f"${where}", Segment(text, where.removeprefix("."))))
        return value

    def _too_deep(self) -> InputError:
        return InputError(f"{self._path}: values are nested more than {MAX_DEPTH} deep")


def _removals(parent: _Value, stay: list[bool]) -> Iterator[Edit]:
    """Each member goes with the comma after it; the last ones go with the comma before them."""
    members = parent.children
    if all(stay):
        return
    if not any(stay):
        yield parent.start + 1, parent.end - 1, ""
        return
    last = max(index for index, stays in enumerate(stay) if stays)
    for index in range(last):
        if not stay[index]:
            yield members[index].member_start, members[index + 1].member_start, ""
    yield members[last].end, members[-1].end, ""


def _path(keys: tuple[str | int, ...]) -> str:
    """`menu.items[2]`. A key that would make it ambiguous is quoted: `menu["a.b"]`."""
    steps = (
        f".{key}"
        if isinstance(key, str) and re.fullmatch(r"[\w -]+", key)
        else f"[{json.dumps(key, ensure_ascii=False)}]"
        for key in keys
    )
    return "".join(steps)
