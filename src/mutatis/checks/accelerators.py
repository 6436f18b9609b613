"""Keyboard accelerators: `&Rotate` in Qt and Windows, `_Open` in GTK, `~Save` in LibreOffice."""

import re
from collections.abc import Iterator
from typing import NamedTuple

from mutatis.checks.codes import WIDE, find_codes
from mutatis.checks.placeholders import blank_out
from mutatis.types import Finding, Segment

_LONGEST_LABEL = 100
_MARKER = re.compile(r"(?<![&_~])[&_~](?=[^\W_])")
_APPENDED = re.compile(r" ?[(（][&_~][A-Za-z\d][)）]")
_WORD_BEFORE = re.compile(r"[^\s\"'„“«»(\[]*$")
_WORD_AFTER = re.compile(r"[^\s]*")


class Accelerator(NamedTuple):
    marker: str
    key: str
    position: int


def find_accelerator(text: str) -> Accelerator | None:
    """The label's accelerator. Identifiers (`max_size`) and names (`AT&T`) have none."""
    if len(text) > _LONGEST_LABEL or not _MARKER.search(text):
        return None
    # A marker may follow a tag, but after a placeholder it is part of a name: %s_backup.
    codes = find_codes(text)
    plain = blank_out(blank_out(text, codes, "\0"), [c for c in codes if c.style == "tag"])
    found = [
        Accelerator(marker[0], plain[marker.end()], marker.start())
        for marker in _MARKER.finditer(plain)
        if plain.replace(marker[0] * 2, "").count(marker[0]) == 1 and _is_marker(plain, marker)
    ]
    return found[0] if len(found) == 1 else None


def _without_codes(text: str) -> str:
    return blank_out(text, find_codes(text))


def _is_marker(text: str, marker: re.Match[str]) -> bool:
    before = _WORD_BEFORE.findall(text[: marker.start()])[0].rpartition("-")[2]
    after = _WORD_AFTER.findall(text[marker.end() :])[0].rstrip(".:…?!,")
    if re.search(r"[=/(;.\\]", before + after) and not _APPENDED.search(text):
        return False
    if before.endswith("\0"):
        return False
    if marker[0] == "&":
        return not (before.isupper() and after.isupper())
    if not before:
        is_label = not text.lstrip()[0].islower() and not (len(after) > 4 and after.isupper())
        return is_label and (marker[0] == "_" or after[0].isalpha())
    is_label = text.lstrip()[0].isupper() and after[0].islower() and before.isalpha()
    return is_label and (before.istitle() or (len(before) <= 2 and len(text) <= 40))


def remove_accelerator(text: str, accelerator: Accelerator | None) -> str:
    if accelerator is None:
        return text
    if _APPENDED.search(text):
        return _APPENDED.sub("", text, count=1)
    return text[: accelerator.position] + text[accelerator.position + 1 :]


def remove_markers(text: str, marker: str) -> str:
    """A translation without its accelerator, given that the source has one with this marker."""
    if _APPENDED.search(text):
        return _APPENDED.sub("", text, count=1)
    positions = _positions(text, marker)
    return text[: positions[0]] + text[positions[0] + 1 :] if len(positions) == 1 else text


def add_accelerator(text: str, accelerator: Accelerator) -> str:
    """Mark the source's key, so that a menu's keys stay distinct, or else the first letter."""
    marker, key = accelerator.marker, accelerator.key
    if _positions(text, marker):
        return text
    plain = _without_codes(text)
    if not WIDE.search(plain):
        for pattern in (rf"\b{re.escape(key)}", re.escape(key), r"[A-Za-z]", r"[^\W_]"):
            for found in re.finditer(rf"(?<![%$]){pattern}", plain, re.IGNORECASE):
                marked = text[: found.start()] + marker + text[found.start() :]
                if len(_positions(marked, marker)) == 1:  # not so in `&nbsp;` or after `&&`
                    return marked
    label = text.rstrip(".…:： ")
    return f"{label}({marker}{key.upper()}){text[len(label) :]}"


def _positions(text: str, marker: str) -> list[int]:
    plain = _without_codes(text).replace(marker * 2, "  ")
    return [found.start() for found in re.finditer(rf"{marker}(?=[^\W_])", plain)]


def check_accelerator(segment: Segment, target: str) -> Iterator[Finding]:
    source = segment.text
    if "&&" in source and "&" not in source.replace("&&", "") and " & " in target:
        yield Finding("accelerator", "&& must stay doubled to show as &", True)
    elif accelerator := find_accelerator(source):
        marker = accelerator.marker
        count = len(_positions(target, marker))
        if count > 1:
            yield Finding("accelerator", f"{count} accelerators are marked with {marker}", True)
        elif count == 0:
            is_dangling = marker in _without_codes(target).replace(marker * 2, "")
            problem = "marks no letter" if is_dangling else "is missing"
            yield Finding("accelerator", f"the accelerator {marker} {problem}", is_dangling)
    elif (added := find_accelerator(target)) and added.marker not in source:
        yield Finding("accelerator", f"the source has no accelerator {added.marker}", False)
