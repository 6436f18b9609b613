"""The grammar of PO files. A message remembers where its parts are, so that it can be edited."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path
from typing import NamedTuple

from mutatis.errors import InputError

_STRING = r'"[^"\\\n]*+(?:\\(?:.|\r?\n)[^"\\\n]*+)*+"'
_TOKEN = re.compile(
    rf"""\s*+(?:
        (?P<comment>\#[^\r\n]*+)
      | (?P<keyword>msgctxt|msgid_plural|msgid|msgstr)(?:\s*+\[\s*+(?P<form>[0-9]{{1,3}})\s*+\])?
        (?P<strings>(?:\s*+{_STRING})++)
      | domain[ \t][^\r\n]*+
      | (?P<junk>\S[^\r\n]{{0,40}})
      | \Z
    )""",
    re.VERBOSE,
)
_STRINGS = re.compile(_STRING)
_BYTE = r"\\(?:[0-7]{1,3}|x[0-9a-fA-F]{1,2})"
_ESCAPE = re.compile(rf"((?:{_BYTE})+)|\\(\r?\n|.)")
_LETTERS = {"n": "\n", "t": "\t", "r": "\r", "a": "\a", "b": "\b", "f": "\f", "v": "\v"}
_UNESCAPED = {**_LETTERS, '"': '"', "\\": "\\", "\n": "", "\r\n": ""}
_ESCAPED = str.maketrans(
    {'"': '\\"', "\\": "\\\\"} | {value: f"\\{letter}" for letter, value in _LETTERS.items()}
)
# The keywords that may follow each other one. After msgstr, a new message may begin as well.
_FOLLOWERS = {
    "": ("msgctxt", "msgid"),
    "msgctxt": ("msgid",),
    "msgid": ("msgstr", "msgid_plural"),
    "msgid_plural": ("msgstr",),
    "msgstr": ("msgstr",),
}


class Comment(NamedTuple):
    text: str  # with its "#"
    start: int
    end: int


@dataclass(slots=True)
class Message:
    comments: list[Comment] = field(default_factory=list)
    context: str | None = None
    singular: str = ""
    plural: str | None = None
    targets: list[str] = field(default_factory=list)
    line: int = 0  # of msgid
    start: int = 0  # of the first keyword
    targets_start: int = 0
    end: int = 0

    @property
    def flags(self) -> list[str]:
        return [flag for comment in self.comments for flag in flags_of(comment)]


def flags_of(comment: Comment) -> list[str]:
    if not comment.text.startswith(("#,", "#=")):
        return []
    return [flag.strip() for flag in comment.text[2:].split(",") if flag.strip()]


def parse(path: Path, text: str, charset: str) -> Iterator[Message]:
    """The live messages, header included. `charset` gives meaning to escaped bytes."""
    message, last = Message(), ""
    line, counted = 1, 0
    for token in _TOKEN.finditer(text):
        comment, keyword, form, strings, junk = token.groups()
        if last == "msgstr" and keyword != "msgstr" and not junk:
            yield message
            message, last = Message(), ""
        start = token.end() - len(token[0].lstrip())
        line, counted = line + text.count("\n", counted, start), start
        try:
            if junk or (last and not keyword) or (keyword and keyword not in _FOLLOWERS[last]):
                found = repr(junk or keyword or comment) if start < len(text) else "the end"
                raise ValueError(
                    f"expected {' or '.join(_FOLLOWERS[last])} and a quoted string, found {found}"
                )
            if keyword:
                _store(message, keyword, form, _unquote(strings, charset), start, line)
                message.end, last = token.end(), keyword
            elif comment and comment.startswith("#~"):
                message.comments.clear()  # they belong to this obsolete message
            elif comment:
                message.comments.append(Comment(comment, start, token.end()))
        except ValueError as error:
            raise InputError(f"{path}, line {line}: {error}") from error


def quote(keyword: str, text: str, newline: str) -> str:
    """A keyword and its string, with a line in the file for each line of the text."""
    lines = re.findall(r"[^\n]*\n|[^\n]+", text)
    if len(lines) != 1:
        lines.insert(0, "")
    return f"{keyword} " + newline.join(f'"{line.translate(_ESCAPED)}"' for line in lines)


def spell_out_bytes(text: str, charset: str) -> str:
    """The file with its escaped non-ASCII bytes as characters, so that it can change charset."""

    def character(escape: re.Match[str]) -> str:
        value = _unescape(escape, charset)
        return escape[0] if value.isascii() else value.translate(_ESCAPED)

    return _TOKEN.sub(lambda t: _ESCAPE.sub(character, t[0]) if t["keyword"] else t[0], text)


def _store(
    message: Message, keyword: str, form: str | None, value: str, start: int, line: int
) -> None:
    if keyword == "msgstr":
        _check_form(message, form)
        if not message.targets:
            message.targets_start = start
        message.targets.append(value)
    elif form is not None:
        raise ValueError(f"{keyword} takes no index")
    elif keyword == "msgid_plural":
        message.plural = value
    elif keyword == "msgctxt":
        message.context, message.start = value, start
    else:
        message.singular, message.line = value, line
        if message.context is None:
            message.start = start


def _check_form(message: Message, form: str | None) -> None:
    if message.plural is not None:
        if form is None or int(form) != len(message.targets):
            raise ValueError(f"expected msgstr[{len(message.targets)}]")
    elif message.targets or form is not None:
        raise ValueError("a message without msgid_plural has one msgstr, with no index")


def _unquote(strings: str, charset: str) -> str:
    pieces = [piece[1:-1] for piece in _STRINGS.findall(strings)]
    if "\\" not in strings:
        return "".join(pieces)
    return "".join(_ESCAPE.sub(lambda e: _unescape(e, charset), piece) for piece in pieces)


def _unescape(escape: re.Match[str], charset: str) -> str:
    if escape[2]:
        return _UNESCAPED.get(escape[2], escape[0])
    numbers = escape[1].split("\\")[1:]
    try:
        return bytes(int(n[1:], 16) if n[0] == "x" else int(n, 8) for n in numbers).decode(charset)
    except ValueError:
        raise ValueError(f"{escape[0][:40]} is not a character in {charset}") from None
