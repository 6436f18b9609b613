"""TMX memories, read as a stream."""

import re
from collections.abc import Iterable, Iterator
from itertools import islice
from pathlib import Path

from lxml import etree

from mutatis.formats.inline import TAG, as_texts, read_pieces
from mutatis.formats.stated import missing_pair, require_one_variant
from mutatis.formats.xmlstream import XML_LANG, language_of, read_records
from mutatis.formats.xmltree import ILLEGAL, element, escape
from mutatis.languages import choose, recognize, same_language
from mutatis.types import Pair

_TOOL = "mutatis"
_CONTEXT = "x-mutatis-context"
_MACHINE = "MT!"  # the user that translators' tools name for machine output


def read_tmx(path: Path, source: str, target: str) -> Iterator[Pair]:
    # Units mostly repeat one layout, so which children hold our languages is worked out once.
    plans: dict[tuple[str | None, ...], list[tuple[int, int]]] = {}
    variants: set[str] = set()
    for unit in read_records(path, "TMX", ("tmx",)):
        children = list(unit)
        layout = tuple([child.get(XML_LANG) or child.get("lang") for child in children])
        if (plan := plans.get(layout)) is None:
            plan = plans[layout] = _plan(children, source, target)
            variants.update(language_of(children[index]) for _, index in plan)
            require_one_variant(path, target, variants)
        if (unit.get("changeid") or unit.get("creationid")) == _MACHINE:
            continue
        context = ""
        if plan and layout[0] is None and children[0].get("type") == _CONTEXT:
            context = children[0].text or ""
        for source_index, target_index in plan:
            first, second = _seg(children[source_index]), _seg(children[target_index])
            if len(first) or len(second):
                text, translation, _ = as_texts(read_pieces(first), read_pieces(second))
            else:
                text, translation = first.text or "", second.text or ""
            if text.strip() and translation.strip():
                yield Pair(text, translation, context)
    if plans and not variants:
        raise missing_pair(path, source, target, (code for layout in plans for code in layout))


def tmx_languages(path: Path) -> tuple[str | None, str | None]:
    """The header's source language, and the other language of the first units if there is one."""
    source, codes = None, {}
    for unit in islice(read_records(path, "TMX", ("tmx",)), 100):
        header = unit.getroottree().find("{*}header")
        source = recognize("" if header is None else header.get("srclang", ""))
        codes.update(dict.fromkeys(recognize(language_of(tuv)) for tuv in unit.iterfind("{*}tuv")))
    found = [code for code in codes if code]
    if source and source not in found:  # Trados may name another region than its units have
        source = next((c for c in found if same_language(source.split("-")[0], c)), None)
    source = source or next(iter(found), None)
    others = [code for code in found if code not in choose(source or "", found)]
    return source, others[0] if len(others) == 1 else None


def write_tmx(pairs: Iterable[Pair], source: str, target: str) -> bytes:
    """TMX 1.4. Control characters, which XML cannot hold, are left out."""
    header = {
        "creationtool": _TOOL, "creationtoolversion": "1", "segtype": "sentence", "o-tmf": _TOOL,
        "adminlang": "en", "srclang": source, "datatype": "plaintext",
    }  # fmt: skip
    lines = ['<?xml version="1.0" encoding="UTF-8"?>', '<tmx version="1.4">']
    lines += [element("header", header, ""), "<body>"]
    for pair in pairs:
        parts = [element("prop", {"type": _CONTEXT}, escape(pair.context))] if pair.context else []
        for language, seg in zip((source, target), _segs(pair), strict=True):
            parts.append(element("tuv", {"xml:lang": language}, f"<seg>{seg}</seg>"))
        lines.append(f"<tu>{''.join(parts)}</tu>")
    return ILLEGAL.sub("", "\n".join([*lines, "</body>", "</tmx>", ""])).encode()


def _plan(children: list[etree._Element], source: str, target: str) -> list[tuple[int, int]]:
    codes = {i: language_of(child) for i, child in enumerate(children) if child.tag.endswith("tuv")}
    targets = choose(target, codes.values())
    sources = choose(source, codes.values())
    if set(targets) - set(sources):  # from one region to another, as in "pt" to "pt-BR"
        targets = [code for code in targets if code not in sources]
    else:
        sources = [code for code in sources if code not in targets]
    return [(i, j) for i in codes if codes[i] in sources for j in codes if codes[j] in targets]


def _seg(variant: etree._Element) -> etree._Element:
    if len(variant) == 1:
        return variant[0]
    seg = variant.find("{*}seg")
    return etree.Element("seg") if seg is None else seg


def _segs(pair: Pair) -> tuple[str, str]:
    """Our tags become TMX codes if they read back the same. Otherwise they were only text."""
    plain = escape(pair.source), escape(pair.target)
    if not TAG.search(pair.source):
        return plain
    coded = _with_codes(pair.source), _with_codes(pair.target)
    first, second = (etree.fromstring(f"<seg>{ILLEGAL.sub('', seg)}</seg>") for seg in coded)
    same = as_texts(read_pieces(first), read_pieces(second))[:2] == (pair.source, pair.target)
    return coded if same else plain


def _with_codes(text: str) -> str:
    written = []
    opened: list[str] = []
    for index, part in enumerate(re.split(f"({TAG.pattern})", text)):
        number = part.strip('<xg id="/>')
        if index % 2 == 0 or (part == "</g>" and not opened):
            written.append(escape(part))
        elif part == "</g>":
            written.append(f'<ept i="{opened.pop()}"/>')
        elif part.startswith("<g"):
            written.append(f'<bpt i="{number}" x="{number}"/>')
            opened.append(number)
        else:
            written.append(f'<ph x="{number}"/>')
    return "".join(written)
