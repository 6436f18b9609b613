"""An XLIFF file as a document. Rendering changes only filled targets and their status."""

from collections.abc import Mapping
from dataclasses import replace
from itertools import groupby
from pathlib import Path

from mutatis.errors import InputError
from mutatis.formats.editing import Edit, forbidden_character, writable
from mutatis.formats.inline import resolve
from mutatis.formats.stated import LanguageError, choose_variant, settle_source, settle_target
from mutatis.formats.xliff.units import Scope, Unit, markup, walk
from mutatis.formats.xliff.version1 import TransUnit
from mutatis.formats.xliff.version2 import SegmentedUnit, counts_characters
from mutatis.formats.xmltree import ILLEGAL, Node, Tree
from mutatis.languages import recognize
from mutatis.types import Entry, Fill, Rendered


class XliffDocument:
    def __init__(self, path: Path, data: bytes, source: str | None, target: str | None) -> None:
        self._tree = Tree(path, data)
        root = self._tree.root
        if root.tag != "xliff":
            raise InputError(f"{path}: not an XLIFF file: its root element is <{root.name}>")
        self._is_version2 = (root.get("version") or "").startswith("2")
        self.source_language, self.target_language = source, target
        self.entries: list[Entry] = []
        self._owners: list[tuple[Node, Unit, int]] = []  # of each entry, with its place in the unit
        self._notices: list[str] = []
        for file in self._files_in_our_languages(path):
            in_characters = counts_characters(file)
            for node, scope in walk(file, Scope({"translate": file.get("translate") or "yes"})):
                unit: Unit = (
                    SegmentedUnit(node, scope, in_characters)
                    if self._is_version2
                    else TransUnit(node, scope)
                )
                self.entries += unit.entries
                self._owners += [(file, unit, index) for index in range(len(unit.entries))]

    def render(self, fills: Mapping[int, Fill]) -> Rendered:
        kept, notices = writable(self.entries, fills, self._objection)
        unwritten = len(fills) - len(kept)
        edits: list[Edit] = []
        for unit, indexes in groupby(kept, key=lambda index: self._owners[index][1]):
            written = {}
            for index in indexes:
                place = self._owners[index][2]
                pieces = resolve(kept[index].text, unit.codes[place], self._is_version2) or []
                written[place] = replace(kept[index], text=markup(self._tree, pieces))
            edits += unit.edits(self._tree, written)
        for holder, key in {
            self._language_holder(self._owners[index][0], "target") for index in kept
        }:
            if self.target_language and not holder.get(key):
                tag = recognize(self.target_language) or self.target_language  # pt_BR is no tag
                edits.append(self._tree.set_attributes(holder, {key: tag}))
        return Rendered(self._tree.render(edits), (*self._notices, *notices), unwritten)

    def _objection(self, index: int, text: str) -> str | None:
        _, unit, place = self._owners[index]
        codes = unit.codes[place]
        if resolve(text, codes, self._is_version2) is None:
            return "its inline tags are not those of the source"
        # Trados wants a second copy of the locked text's own unit, for the target to point at.
        if any((code.attribute("xid") or "").startswith("lockTU") for code in codes.values()):
            return "it holds text that is locked in Trados; translate this segment there"
        return None if self._is_version2 else forbidden_character(ILLEGAL, text)

    def _language_holder(self, file: Node, side: str) -> tuple[Node, str]:
        if self._is_version2:
            return self._tree.root, "srcLang" if side == "source" else "trgLang"
        return file, f"{side}-language"

    def _stated(self, file: Node, side: str) -> str:
        holder, key = self._language_holder(file, side)
        return holder.get(key) or ""

    def _files_in_our_languages(self, path: Path) -> list[Node]:
        """In XLIFF 1 each `file` has its own languages. Those of another pair are left alone."""
        files = self._tree.root.findall("file")
        targets = [self._stated(file, "target") for file in files]
        variants = (
            choose_variant(path, self.target_language, targets) if self.target_language else []
        )
        ours, errors = [], []
        for file, stated in zip(files, targets, strict=True):
            try:
                source = settle_source(path, self.source_language, self._stated(file, "source"))
                target = settle_target(path, self.target_language, stated)
            except LanguageError as error:
                errors.append(error)
                continue
            if not variants or stated in variants or not recognize(stated):
                self.source_language, self.target_language = source, target
                ours.append(file)
        if errors and not ours:
            raise errors[0]
        if others := len(files) - len(ours):
            self._notices.append(
                f"{others} of its <file> elements are in other languages, and stay as they are"
            )
        return ours
