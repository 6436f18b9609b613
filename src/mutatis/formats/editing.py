"""What the documents share: which fills may be written, limits, and edits in place."""

import re
from collections.abc import Callable, Iterable, Mapping, Sequence
from typing import AnyStr, Literal

from mutatis.types import Entry, Fill

State = Literal["empty", "draft", "reviewed", "locked"]
Edit = tuple[int, int, str]  # start, end and the new text

# Levels of XML elements or of JSON values. Real files have a dozen or so.
MAX_DEPTH = 200

_NEVER_WRITTEN = re.compile("[\0\ud800-\udfff]")


def writable(
    entries: Sequence[Entry],
    fills: Mapping[int, Fill],
    objection: Callable[[int, str], str | None] = lambda index, text: None,
) -> tuple[dict[int, Fill], list[str]]:
    """The fills that can be written without harm, in order, and a notice for each other one.

    `objection` says why the format cannot hold a text at an index, if it cannot.
    """
    kept, notices = {}, []
    for index in sorted(fills):
        entry, text = entries[index], fills[index].text
        if entry.state in ("reviewed", "locked"):
            reason: str | None = f"the entry is {entry.state}"
        elif not text:
            reason = "the translation is empty"
        else:
            reason = forbidden_character(_NEVER_WRITTEN, text) or objection(index, text)
        if reason:
            notices.append(f"{entry.place}: not written, since {reason}")
        else:
            kept[index] = fills[index]
    broken = {entry.group for index, entry in enumerate(entries) if index not in kept} - {None}
    halves = {entries[index].group: index for index in kept if entries[index].group in broken}
    notices += [
        f"{entries[index].place}: not written, since another form of it has no translation"
        for index in halves.values()
    ]
    return {i: fill for i, fill in kept.items() if entries[i].group not in broken}, notices


def forbidden_character(pattern: re.Pattern[str], text: str) -> str | None:
    found = pattern.search(text)
    return found and f"this format cannot hold the character U+{ord(found[0]):04X}"


def splice(original: AnyStr, edits: Iterable[tuple[int, int, AnyStr]]) -> AnyStr:
    """Replace each `original[start:end]`. Insertions at one place keep their order."""
    pieces, position = [], 0
    for start, end, replacement in sorted(edits, key=lambda edit: edit[:2]):
        pieces += [original[position:start], replacement]
        position = end
    pieces.append(original[position:])
    return original[:0].join(pieces)


def length_limit(value: str | None) -> int | None:
    value = (value or "").strip()
    return int(value) or None if value.isascii() and value.isdigit() and len(value) < 10 else None
