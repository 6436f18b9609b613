"""Nested JSON. The output has the input's shape and layout, with its string values translated."""

import json
import re
from collections.abc import Iterator, Mapping
from dataclasses import dataclass, field
from itertools import compress
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, encode_like
from mutatis.formats.editing import MAX_DEPTH, Edit, splice, writable
from mutatis.types import Entry, Fill, Rendered, Segment

# The json module checks the syntax and reads the strings. This only finds where values are.
_TOKEN = re.compile(r'"[^"\\]*+(?:\\.[^"\\]*+)*+"|[{}\[\]]|[^\s{}\[\]",:]+')
_NON_ASCII_ESCAPE = re.compile(r"\\u(?!00[0-7])")


@dataclass(slots=True)
class Value:
    """Where a value stands in the text."""

    key: str | int | None
    in_array: bool  # at any depth
    member_start: int  # of its key, if it has one
    start: int
    end: int
    index: int | None = None  # of its entry
    children: list["Value"] = field(default_factory=list)

    def indexes(self) -> Iterator[int]:
        """Those of all the entries in it."""
        if self.index is not None:
            yield self.index
        for child in self.children:
            yield from child.indexes()


class JsonDocument:
    """A key with no translation is left out, so that programs fall back on their default language.

    Programs take an array whole, and a gap would shift it, so there the source text stays.
    """

    def __init__(self, path: Path, data: bytes, source: str | None, target: str | None) -> None:
        self.source_language, self.target_language = source, target
        self.path, self.data = path, data
        self.text = decode(path, data)
        self.escaped = self.text.isascii() and bool(_NON_ASCII_ESCAPE.search(self.text))
        self.entries: list[Entry] = []
        try:
            json.loads(self.text, parse_int=str)
        except json.JSONDecodeError as error:
            raise InputError(f"{path}, line {error.lineno}: not valid JSON: {error.msg}") from error
        except RecursionError:
            raise self._too_deep() from None
        tokens = _TOKEN.finditer(self.text)
        self.root = self._read(next(tokens), tokens, ())

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        kept, notices = writable(self.entries, fills)
        text = splice(self.text, self.edits(self.root, kept, self.escaped, notices))
        return Rendered(encode_like(self.data, text), tuple(notices), len(fills) - len(kept))

    def edits(
        self, value: Value, kept: Mapping[int, Fill], escaped: bool, notices: list[str]
    ) -> Iterator[Edit]:
        """What turns a value into its translation."""
        if value.index is None:
            stay = [
                child.in_array or child.index is None or child.index in kept
                for child in value.children
            ]
            yield from _removals(value, stay)
            for child in compress(value.children, stay):
                yield from self.edits(child, kept, escaped, notices)
        elif value.index in kept:
            yield value.start, value.end, json.dumps(kept[value.index].text, ensure_ascii=escaped)
        else:
            place = self.entries[value.index].place
            notices.append(f"{place}: keeps its source text, since it cannot be left out")

    def _read(
        self, token: re.Match[str], tokens: Iterator[re.Match[str]], keys: tuple[str | int, ...]
    ) -> Value:
        if len(keys) > MAX_DEPTH:
            raise self._too_deep()
        in_array = int in map(type, keys)
        value = Value(keys[-1] if keys else None, in_array, token.start(), *token.span())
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
        return InputError(f"{self.path}: values are nested more than {MAX_DEPTH} deep")


def _removals(parent: Value, stay: list[bool]) -> Iterator[Edit]:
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
