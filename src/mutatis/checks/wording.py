"""Checks on the language of a translation, with its codes left out."""

import re
import unicodedata
from collections import Counter
from collections.abc import Iterator

from mutatis.checks.arguments import describe_difference
from mutatis.checks.codes import LETTER, WIDE
from mutatis.types import Finding

_NUMBER = re.compile(r"\d+(?:[.,'’ \xa0\u202f]\d{3}(?!\d))*+")
_LOOP = re.compile(r"(\w.{1,59}?)\1{4}")
_STOP = re.compile(r"[.!?] +\w|[。！？]\w")
_COMMA = re.compile("[,،] ")
_WORD = re.compile(r"[^\W\d_]+")
_DENSE = re.compile(rf"{WIDE.pattern}|[\uac00-\ud7af]")


def check_wording(source: str, target: str, same_language: bool) -> Iterator[Finding]:
    wanted, found = _length(source), _length(target)
    if found > 1.5 * wanted + 10 and (loop := _loop(target)) and not _loop(source):
        yield Finding("repetition", f"'{loop.strip()}' is repeated again and again", True)
    elif wanted >= 200 and found < wanted / 5:
        yield Finding("truncation", "most of the text is missing", True)
    elif found > 2.5 * wanted + 15 or wanted > 2.5 * found + 15:
        size = "longer" if found > wanted else "shorter"
        yield Finding("length", f"much {size} than the source", False)
    elif found < 0.6 * wanted and len(_STOP.findall(target)) < len(_STOP.findall(source)):
        yield Finding("length", "a sentence may be missing", False)
    if _is_answer(source, target):
        yield Finding("answered", "this reads like an answer to the source", False)
    if not same_language and _is_echo(source, target):
        yield Finding("echo", "the source is not translated", False)
    missing, added = _numbers(source) - _numbers(target), _numbers(target) - _numbers(source)
    # A word such as "two" or "May" often becomes a small number.
    if missing or any(len(number) > 2 for number in added):
        yield Finding("numbers", describe_difference(missing, added), False)


def _length(text: str) -> int:
    """The length in characters of an alphabetic script."""
    length = len(" ".join(text.split()))
    return length if text.isascii() else length + 2 * len(_DENSE.findall(text))


def _loop(text: str) -> str:
    found = _LOOP.search(text[:2000] + " ")
    return found[1] if found and LETTER.search(found[1]) else ""


def _is_answer(source: str, target: str) -> bool:
    """A question that became a statement, or a short request that became an enumeration."""
    if source.endswith(("?", "？")) and target.endswith((".", "。")):
        return not re.search("[?？か]", target)
    commas = len(_COMMA.findall(target))
    return (
        commas >= 2
        and len(target.split()) <= 2 * commas + 2
        and "," not in source
        and len(source.split()) <= 8
    )


def _is_echo(source: str, target: str) -> bool:
    """Names, abbreviations and single words may stay as they are; a phrase may not."""
    if abs(len(source) - len(target)) > 8:
        return False
    words = _WORD.findall(source)
    if _WORD.findall(target.casefold()) != _WORD.findall(source.casefold()):
        return False
    is_phrase = len(source.split()) > 1 and any(w.islower() and len(w) > 1 for w in words)
    return is_phrase or len(WIDE.findall(source)) > 5


def _numbers(text: str) -> Counter[str]:
    """The numbers, whatever their digits and thousands separators."""
    return Counter(
        "".join(str(unicodedata.decimal(c)) for c in number if c.isdecimal()).lstrip("0") or "0"
        for number in _NUMBER.findall(text)
    )
