"""A catalogue's header: its charset, language and plural rule."""

import codecs
import re
from collections.abc import Mapping
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.decoding import unicode_encoding
from mutatis.formats.editing import Edit
from mutatis.formats.po.syntax import Message, parse, quote
from mutatis.languages import recognize, same_language

UTF8 = {"Content-Type": "text/plain; charset=UTF-8"}
_NEW = (
    "MIME-Version: 1.0\nContent-Type: text/plain; charset=UTF-8\nContent-Transfer-Encoding: 8bit\n"
)
_SCRIPT_MODIFIERS = {"Latn": "@latin", "Cyrl": "@cyrillic", "valencia": "@valencia"}


def is_header(message: Message) -> bool:
    return not message.singular and message.context is None and message.plural is None


def field(header: Message | None, name: str) -> str:
    found = header and re.search(rf"(?im)^{name}:(.*)", header.targets[0])
    return found[1].strip() if found else ""


def charset(header: Message | None) -> str | None:
    found = re.search(r"(?i)charset\s*=\s*([^\s;]+)", field(header, "Content-Type"))
    return found[1] if found and found[1] != "CHARSET" else None


def peek(path: Path, data: bytes) -> Message | None:
    """The header, read before the charset is known. Its fields that matter are ASCII."""
    text = data.decode(unicode_encoding(data), "replace")
    return next(filter(is_header, parse(path, text, "latin-1")), None)


def encoding(path: Path, data: bytes) -> str:
    """The codec of the file. A byte order mark outranks the header."""
    marked = unicode_encoding(data)
    declared = charset(peek(path, data))
    if marked != "utf-8" or not declared:
        return marked
    try:
        if 'msgid "\\\n'.encode(declared) == b'msgid "\\\n':
            return codecs.lookup(declared).name
    except (LookupError, ValueError):
        pass
    raise InputError(f"{path}: its header names the charset '{declared}', which gettext lacks")


def po_languages(path: Path, data: bytes) -> tuple[str | None, str | None]:
    """The languages of a catalogue, without reading its messages."""
    header = peek(path, data)
    target = recognize(field(header, "Language")) or language_in_name(path)
    return recognize(field(header, "X-Source-Language")) or assumed_source(target), target


def assumed_source(target: str | None) -> str | None:
    """By gettext's convention msgids are English, unless English is what they are put into."""
    return None if target and same_language("en", target) else "en"


def language_in_name(path: Path) -> str | None:
    """The language in `de.po`, `shop.pt_BR.po` or `de/LC_MESSAGES/shop.po`."""
    in_locale_tree = path.parent.name == "LC_MESSAGES"
    name = path.parent.parent.name if in_locale_tree else path.stem.rpartition(".")[2]
    return recognize(name) if re.fullmatch(r"[a-z]{2}([_-][A-Z]\w+)?(@\w+)?", name) else None


def gettext_code(language: str) -> str:
    """`sr-Latn-RS` as gettext spells it: `sr_RS@latin`."""
    subtags = language.split("-")
    modifiers = [_SCRIPT_MODIFIERS[tag] for tag in subtags if tag in _SCRIPT_MODIFIERS]
    return "_".join(tag for tag in subtags if tag not in _SCRIPT_MODIFIERS) + "".join(modifiers)


def with_fields(header: Message | None, fields: Mapping[str, str], newline: str) -> Edit:
    """The edit that sets these fields, making a header if there is none."""
    value = header.targets[0] if header else _NEW
    if value and not value.endswith("\n"):
        value += "\n"
    lines = value.split("\n")[:-1]
    for name, content in fields.items():
        named = (i for i, line in enumerate(lines) if line.lower().startswith(f"{name.lower()}:"))
        index = next(named, len(lines))
        lines[index : index + 1] = [f"{name}: {content}"]
    quoted = quote("msgstr", "".join(f"{line}\n" for line in lines), newline)
    if header is None:
        return 0, 0, f'msgid ""{newline}{quoted}{newline}{newline}'
    return header.targets_start, header.end, quoted
