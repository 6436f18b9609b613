"""What a model sees of a text, and the way back from what it writes."""

import re
from dataclasses import replace

from mutatis.checks.accelerators import (
    add_accelerator,
    find_accelerator,
    remove_accelerator,
    remove_markers,
)
from mutatis.checks.arguments import count_placeholder
from mutatis.checks.boundaries import unwrap
from mutatis.checks.chatter import extract_answer
from mutatis.checks.codes import LETTER, find_codes, prose
from mutatis.checks.markup import find_tags, peel
from mutatis.checks.masks import Masks
from mutatis.checks.placeholders import Token
from mutatis.checks.spelling import CanEncode
from mutatis.types import Finding, Pair, Segment

_UNKNOWN = re.compile("<unk>|[⁇\ufffd]")
_ANY_COUNT = "%d"  # how examples show the count: their plural form may be for another number


class Protected:
    """A part as a model may see it. `text` goes into the prompt."""

    def __init__(self, part: Segment, can_encode: CanEncode) -> None:
        self._part, self._can_encode = part, can_encode
        self._accelerator = find_accelerator(part.text)
        plain = remove_accelerator(part.text, self._accelerator)
        self._before, text, self._after = peel(plain, part.flags)
        self._capital = text[:1].isupper() and can_encode(text[0].lower())
        self._masks = Masks(text, part.flags, can_encode)
        self._counter = _counter(replace(part, text=text))
        if self._counter:
            text = f"{text[: self._counter.start]}{part.count}{text[self._counter.end :]}"
        self.text = self._masks.apply(text)
        self._spellings = self._masks.spellings
        self._unwritable: set[str] = set()

    def example(self, pair: Pair) -> Pair:
        """The pair in the same form. `restore` learns from it how its words are really spelled."""
        source, target = unwrap(pair.source.strip()), unwrap(pair.target.strip())
        if accelerator := find_accelerator(source):
            source = remove_accelerator(source, accelerator)
            target = remove_markers(target, accelerator.marker)
        else:
            target = remove_accelerator(target, find_accelerator(target))
        source, target = peel(source)[1], peel(target)[1]
        if self._counter and _ANY_COUNT not in self.text:
            source, target = (t.replace(self._counter.text, _ANY_COUNT) for t in (source, target))
        masks = Masks(f"{source} {target}", self._part.flags, self._can_encode)
        shown = masks.apply(source)
        masks.spellings.clear()
        answer = masks.apply(target)
        self._spellings.update(masks.spellings)
        if not target.isascii():
            letters = set(LETTER.findall(target.lower())) - set(source.lower())
            self._unwritable.update(c for c in letters if not self._can_encode(c))
        return Pair(shown, answer, pair.context)

    def restore(self, output: str) -> tuple[str, tuple[Finding, ...]]:
        """The translation in the output, with the real codes; hard findings if masks changed."""
        text, findings = extract_answer(output, self.text)
        findings += self._check_characters(text)
        if problem := self._masks.problem(self.text, text):
            findings.append(Finding("masks", problem, True))
        text = self._masks.remove(self._restore_count(self._restore_spelling(text)))
        if self._counter and self._counter.text not in text:  # people may spell it out
            findings.append(Finding("placeholders", f"missing: {self._counter.text}", True))
        if "<" in text and not problem:  # the checker allows people some freedom here
            findings += self._check_tags(text)
        if "java-format" in self._part.flags and "'" not in self._part.text.replace("''", ""):
            text = re.sub("'+", "''", text)  # a single one would quote the placeholders after it
        if self._accelerator and text:
            text = add_accelerator(text, self._accelerator)
        return self._before + text + self._after, tuple(findings)

    def _check_tags(self, text: str) -> list[Finding]:
        whole = self._before + text + self._after
        wanted, found = (len(find_tags(t, self._part.flags)) for t in (self._part.text, whole))
        return [Finding("tags", "the model added a tag", True)] if found > wanted else []

    def _check_characters(self, answer: str) -> list[Finding]:
        if _UNKNOWN.search(answer) and not _UNKNOWN.search(self.text):
            return [Finding("characters", "the model cannot write a character of its answer", True)]
        unread = " ".join(h.text for h in self._masks.hidden.values() if h.unreadable)
        if letters := len(LETTER.findall(prose(unread))):
            is_most = 2 * letters > len(LETTER.findall(prose(self._part.text)))
            message = f"the model cannot read '{unread[:40]}', which is left untranslated"
            return [Finding("characters", message, is_most)]
        if self._unwritable:
            message = f"the model cannot write {' '.join(sorted(self._unwritable)[:5])}"
            return [Finding("characters", f"{message}, which the memory's translations use", False)]
        return []

    def _restore_spelling(self, text: str) -> str:
        if self._spellings:
            text = re.sub(r"\w+", lambda word: self._spellings.get(word[0], word[0]), text)
        if (
            self._capital
            and text
            and not (self.text[:1].isupper() and self._can_encode(text[0].upper()))
        ):
            text = text[0].upper() + text[1:]  # the model could not see the capital, or write it
        return text.replace("...", "…") if "…" in self._part.text and "..." in self.text else text

    def _restore_count(self, text: str) -> str:
        if self._counter is None:
            return text
        placeholder = self._counter.text
        restored, found = _number(self._part.count).subn(lambda _: placeholder, text, count=1)
        if found or _ANY_COUNT in self.text:
            return restored
        return text.replace(_ANY_COUNT, placeholder)


def protect(part: Segment, can_encode: CanEncode) -> Protected:
    """Hide the part's codes and accelerator, and whatever the model could not read."""
    return Protected(part, can_encode)


def _counter(part: Segment) -> Token | None:
    """The placeholder to show as the sample number, if that number could be found again."""
    if part.count is None or not (counter := count_placeholder(part)):
        return None
    sample = f"{part.text[: counter.start]}{part.count}{part.text[counter.end :]}"
    places = [found.start() for found in _number(part.count).finditer(sample)]
    others = [code.text for code in find_codes(part.text, part.flags) if code != counter]
    left = [code.text for code in find_codes(sample, part.flags, part.text)]
    return counter if places == [counter.start] and left == others else None


def _number(count: int | None) -> re.Pattern[str]:
    """The number on its own, and not in another number, a placeholder or a mask."""
    return re.compile(rf"(?<![\d%\[${{])(?<!\d[.,])(?<!\[ ){count}(?![\d\]]|[.,]\d)")
