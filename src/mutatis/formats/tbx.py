"""TBX glossaries: the 2008 and 2019 editions, in any dialect and either style."""

from collections.abc import Iterator
from pathlib import Path

from lxml import etree

from mutatis.formats.stated import missing_pair, require_one_variant
from mutatis.formats.xmlstream import language_of, read_records
from mutatis.languages import choose
from mutatis.types import Term

_LANGUAGE_SECTIONS = ("{*}langSet", "{*}langSec", "{*}langGroup")
_STATUS_FIELDS = (
    "administrativestatus",
    "normativeauthorization",
    "termstatus",
    "status",
    "usagestatus",
)
_NOTE_FIELDS = ("usagenote", "definition", "note")  # the most useful first
_SHUNNED = ("deprecated", "superseded", "notrecommended", "obsolete", "forbidden", "rejected")


def read_tbx(path: Path, source: str, target: str) -> Iterator[Term]:
    """Every source term of a concept, each with the concept's best target term."""
    languages: set[str] = set()
    variants: set[str] = set()
    for concept in read_records(path, "TBX", ("martif", "tbx")):
        terms: dict[str, list[etree._Element]] = {}
        for section in concept.iterchildren(*_LANGUAGE_SECTIONS):
            terms.setdefault(language_of(section), []).extend(section.iter("{*}term"))
        languages.update(terms)
        codes = choose(target, terms)
        variants.update(codes)
        require_one_variant(path, target, variants)
        usable = [
            t
            for code in codes
            for t in terms[code]
            if _text(t) and not _status(t).startswith(_SHUNNED)
        ]
        if not usable:
            continue
        best = min(usable, key=lambda term: not _status(term).startswith("preferred"))
        for code in choose(source, terms):
            for term in filter(_text, terms[code]):
                yield Term(_text(term), _text(best), _note(best) or _note(term))
    if languages and not (variants and choose(source, languages)):
        raise missing_pair(path, source, target, languages)


def _text(element: etree._Element) -> str:
    return " ".join("".join(map(str, element.itertext())).replace("\ufeff", "").split())


def _fields(section: etree._Element) -> dict[str, str]:
    """A section's data categories, named by a `type` attribute or by their element."""
    fields: dict[str, str] = {}
    for child in section:
        is_group = child.tag.endswith(("descripGrp", "termNoteGrp", "noteGrp"))
        for item in child if is_group else [child]:
            name = (item.get("type") or item.tag.rpartition("}")[2]).lower()
            if name in _STATUS_FIELDS + _NOTE_FIELDS:
                fields.setdefault(name, _text(item))
    return fields


def _status(term: etree._Element) -> str:
    fields = _fields(next(term.iterancestors()))
    return (
        next((fields[name] for name in _STATUS_FIELDS if name in fields), "")
        .lower()
        .replace(" ", "")
    )


def _note(term: etree._Element) -> str:
    """The nearest note: the term's own, else its language's, else its concept's."""
    for section in term.iterancestors():
        if section.tag.endswith("body"):
            break
        fields = _fields(section)
        if note := next(filter(None, map(fields.get, _NOTE_FIELDS)), None):
            return note
    return ""
