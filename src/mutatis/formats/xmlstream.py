"""Reading a large XML file record by record, in constant memory."""

from collections.abc import Iterator
from pathlib import Path
from typing import Any

from lxml import etree

from mutatis.errors import InputError
from mutatis.formats.decoding import unreadable
from mutatis.formats.xmltree import NO_ENTITIES

XML_LANG = "{http://www.w3.org/XML/1998/namespace}lang"
_CHUNK = 1 << 16


def read_records(path: Path, kind: str, roots: tuple[str, ...]) -> Iterator[etree._Element]:
    """Each child of `body`. A DOCTYPE is accepted, and nothing is loaded from it."""
    parser = etree.XMLPullParser(
        events=("start",),
        tag="{*}body",
        resolve_entities=False,
        remove_comments=True,
        remove_pis=True,
        collect_ids=False,
    )
    body: Any = None  # lxml's stubs know no slices
    try:
        with path.open("rb") as file:
            while chunk := file.read(_CHUNK):
                parser.feed(chunk)
                for _, opened in parser.read_events():
                    if body is None:
                        body = opened
                        _check_root(path, body, kind, roots)
                _refuse_entities(path, parser)
                if body is not None:
                    yield from body[:-1]  # the last one may be unfinished
                    del body[:-1]
        _check_root(path, parser.close(), kind, roots)
    except OSError as error:
        raise unreadable(path, error) from error
    except etree.XMLSyntaxError as error:
        reason = error.msg.partition(", line ")[0]
        raise InputError(f"{path}, line {error.lineno or 1}: malformed XML: {reason}") from error
    yield from () if body is None else body


def language_of(element: etree._Element) -> str:
    return element.get(XML_LANG) or element.get("lang") or ""


def _check_root(path: Path, element: etree._Element, kind: str, roots: tuple[str, ...]) -> None:
    tree = element.getroottree()
    name = etree.QName(tree.getroot()).localname
    if name.lower() not in roots:
        raise InputError(f"{path}: not a {kind} file: its root element is <{name}>")
    declarations: Any = tree.docinfo.internalDTD
    if declarations is not None and declarations.entities():
        raise InputError(f"{path}: {NO_ENTITIES}")


def _refuse_entities(path: Path, parser: etree.XMLPullParser) -> None:
    """With a DOCTYPE, libxml2 only warns of an unknown entity."""
    for warning in parser.feed_error_log:
        if "UNDECLARED_ENTITY" in warning.type_name:
            raise InputError(f"{path}, line {warning.line}: {NO_ENTITIES}")
