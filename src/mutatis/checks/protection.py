"""What a model sees of a text, and the way back from what it writes."""

import re
from collections import Counter
from dataclasses import dataclass, field, replace
from itertools import count

from mutatis.checks.accelerators import (
    Accelerator,
    add_accelerator,
    find_accelerator,
    remove_accelerator,
    remove_markers,
)
from mutatis.checks.arguments import count_placeholder, describe_difference
from mutatis.checks.boundaries import unwrap
from mutatis.checks.chatter import extract_answer
from mutatis.checks.codes import LETTER, find_codes, prose
from mutatis.checks.markup import find_tags, is_character, partners
from mutatis.checks.placeholders import Token, is_ordered
from mutatis.checks.spelling import CanEncode, respell
from mutatis.types import Finding, Pair, Segment

MASK = "[{}]"
_MASKS = re.compile(r"\[ ?(\d{1,4}) ?\]")
_SHORT = re.compile(r"%[sd\d]|%%")  # models copy these better than any mask
_WORD = re.compile(r"[ÂÃâ]?(?:[\w\u0300-\u036f]|(?<=[ÂÃâ\x80-\xbf])[\x80-\xbf])++|[^\w ]")
_UNKNOWN = re.compile("<unk>|[⁇\ufffd]")


@dataclass(frozen=True, slots=True)
class Mask:
    """A stand-in, and the code that it hides."""

    name: str
    code: Token
    tight_left: bool  # no space stood there, so a space that the model adds is taken out again
    tight_right: bool


@dataclass(slots=True)
class Protected:
    """A part as a model may see it. `text` goes into the prompt."""

    text: str
    _part: Segment
    _can_encode: CanEncode
    _frame: tuple[str, str]  # tags around the whole text
    _accelerator: Accelerator | None
    _masks: dict[str, Mask]
    _sample: tuple[str, str] | None  # a plural form's number, and its placeholder
    _spellings: dict[str, str] = field(default_factory=dict)  # respelled word -> the real one

    def example(self, pair: Pair) -> Pair:
        """The pair in the same form. `restore` learns how its target's words are really spelled."""
        source, target = unwrap(pair.source.strip()), unwrap(pair.target.strip())
        if accelerator := find_accelerator(source):
            source = remove_accelerator(source, accelerator)
            target = remove_markers(target, accelerator.marker)
        else:
            target = remove_accelerator(target, find_accelerator(target))
        source, target = _peel(source, frozenset())[1], _peel(target, frozenset())[1]
        masker = _Masker(f"{source} {target}", self._can_encode, {})
        source = masker.mask(source, frozenset())
        masker.spellings = self._spellings
        return Pair(source, masker.mask(target, frozenset(), reuse=True), pair.context)

    def restore(self, output: str) -> tuple[str, tuple[Finding, ...]]:
        """The translation in the output, with the real codes; hard findings if masks changed."""
        text, findings = extract_answer(output, self.text)
        if not findings:
            findings = self._check_readable(text)
        text = self._respell(text)
        if self._sample:
            number, placeholder = self._sample
            if text.count(placeholder) <= self.text.count(placeholder):
                text = re.sub(_number(number), lambda _: placeholder, text, count=1)
        if self._masks or "[" in text:
            findings += self._check_masks(text)
            text = self._unmask(text)
        if "java-format" in self._part.flags and "'" not in self.text.replace("''", ""):
            text = re.sub("'+", "''", text)
        if self._accelerator and text:
            text = add_accelerator(text, self._accelerator)
        return self._frame[0] + text + self._frame[1], tuple(findings)

    def _check_readable(self, answer: str) -> list[Finding]:
        if _UNKNOWN.search(answer) and not _UNKNOWN.search(self._part.text):
            return [Finding("characters", "the model cannot write a character of its answer", True)]
        unread = "".join(m.code.text for m in self._masks.values() if m.code.style == "unreadable")
        if letters := len(LETTER.findall(unread)):
            is_most = 2 * letters > len(LETTER.findall(prose(self._part.text)))
            message = f"the model cannot read '{unread[:40]}', which is left untranslated"
            return [Finding("characters", message, is_most)]
        return []

    def _respell(self, text: str) -> str:
        if self._spellings:
            text = re.sub(r"\w+", lambda word: self._spellings.get(word[0], word[0]), text)
        if self._part.text[:1].isupper() and self.text[:1].islower():
            text = text[:1].upper() + text[1:]
        return text.replace("...", "…") if "…" in self._part.text and "..." in self.text else text

    def _check_masks(self, text: str) -> list[Finding]:
        names = [MASK.format(number) for number in _MASKS.findall(text)]
        wanted = Counter(MASK.format(number) for number in _MASKS.findall(self.text))
        found = Counter(names)
        # A model that copies an example may write the code itself; the checker counts those.
        missing = [
            self._masks[name].code.text
            for name in wanted - found
            if name in self._masks and self._masks[name].code.text not in text
        ]
        if missing or found - wanted:
            return [Finding("masks", describe_difference(missing, found - wanted), True)]
        ordered = [name for name, mask in self._masks.items() if is_ordered(mask.code)]
        if [name for name in names if name in ordered] != [n for n in ordered if n in found]:
            return [Finding("masks", "unnumbered placeholders changed places", True)]
        return []

    def _unmask(self, text: str) -> str:
        def reveal(found: re.Match[str]) -> str:
            mask = self._masks.get(MASK.format(found[2]))
            if mask is None:
                return found[0]
            left, right = "" if mask.tight_left else found[1], "" if mask.tight_right else found[3]
            return left + mask.code.text + right

        return re.sub(rf"( ?){_MASKS.pattern}( ?)", reveal, text)


def protect(part: Segment, can_encode: CanEncode) -> Protected:
    """Hide the part's codes and accelerator, and whatever the model could not read."""
    accelerator = find_accelerator(part.text)
    before, text, after = _peel(remove_accelerator(part.text, accelerator), part.flags)
    sample = None
    if part.count is not None and not re.search(_number(str(part.count)), prose(text, part.flags)):
        counter = count_placeholder(replace(part, text=text))
        if counter and counter in find_codes(text, part.flags) and _is_apart(text, counter):
            sample = (str(part.count), counter.text)
            text = f"{text[: counter.start]}{part.count}{text[counter.end :]}"
    masker = _Masker(text, can_encode, {})
    text = masker.mask(text, part.flags)
    return Protected(
        text, part, can_encode, (before, after), accelerator, masker.masks, sample, masker.spellings
    )


def _number(digits: str) -> str:
    return rf"(?<![\d%\[$])(?<!\d[.,]){digits}(?![\d\]]|[.,]\d)"


def _is_apart(text: str, code: Token) -> bool:
    """Whether a number in the code's place could be found again."""
    marked = f"{text[: code.start]}7{text[code.end :]}"
    return re.compile(_number("7")).match(marked, code.start) is not None


def _peel(text: str, flags: frozenset[str]) -> tuple[str, str, str]:
    """Take off the tags that stand around the whole text."""
    tags = find_tags(text, flags)
    paired = partners(tags)
    start, end, first, last = 0, len(text), 0, len(tags) - 1
    while first <= last:
        opens, closes = tags[first].start == start, tags[last].end == end
        wraps = opens and closes and paired.get(tags[first]) == tags[last]
        take_first = wraps or (
            opens and tags[first] not in paired and "<x " not in tags[first].text
        )
        take_last = wraps or (closes and tags[last] not in paired and "<x " not in tags[last].text)
        if not take_first and not take_last:
            break
        if take_first:
            start, first = _SPACE.match(text, tags[first].end).end(), first + 1  # type: ignore[union-attr]
        if take_last and first <= last:
            end, last = len(text[: tags[last].start].rstrip()), last - 1
    return (text[:start], text[start:end], text[end:]) if start < end else ("", text, "")


_SPACE = re.compile(r"\s*")


class _Masker:
    """Numbers the masks of a text, passing over those that the text happens to contain."""

    def __init__(self, text: str, can_encode: CanEncode, spellings: dict[str, str]) -> None:
        taken = set(_MASKS.findall(text))
        self._names = (MASK.format(n) for n in count(1) if str(n) not in taken)
        self._can_encode = can_encode
        self.masks: dict[str, Mask] = {}
        self.spellings = spellings

    def mask(self, text: str, flags: frozenset[str], reuse: bool = False) -> str:
        """With `reuse`, a code takes the mask that it had in the text masked before."""
        known: dict[str, list[str]] = {}
        for mask in self.masks.values() if reuse else ():
            known.setdefault(_identity(mask.code), []).append(mask.name)
        pieces, position = [], 0
        for code, spelling in self._replacements(text, flags):
            if spelling is None:
                names = known.get(_identity(code))
                spelling = names.pop(0) if names else self._add(code, text)
            pieces += [text[position : code.start], spelling]
            position = code.end
        return "".join(pieces) + text[position:]

    def _add(self, code: Token, text: str) -> str:
        name = next(self._names)
        hugs = code.style in ("tag", "entity", "unreadable")
        left = hugs and code.text[:2] == "</" and text[code.start - 1 : code.start].strip() != ""
        right = hugs and code.style == "tag" and code.text[1] != "/" and code.text[-2] != "/"
        right = right and text[code.end : code.end + 1].strip() != ""
        self.masks[name] = Mask(name, code, left, right)
        return name

    def _replacements(self, text: str, flags: frozenset[str]) -> list[tuple[Token, str | None]]:
        """What must change in the text, in order: each with its new spelling, or None to mask."""
        codes = [code for code in find_codes(text, flags) if self._needs_mask(code)]
        changes: list[tuple[Token, str | None]] = []
        position = 0
        for code in [*codes, Token("end", "", len(text), len(text))]:
            if not all(map(self._can_encode, set(text[position : code.start]) - {" "})):
                changes += self._respellings(text, position, code.start)
            changes.append((code, None if code.text else ""))
            position = code.end
        return changes

    def _needs_mask(self, code: Token) -> bool:
        if not all(map(self._can_encode, code.text.replace(" ", ""))):
            return True
        if code.style == "entity":
            return is_character(code)
        return code.style != "address" and not _SHORT.fullmatch(code.text)

    def _respellings(self, text: str, start: int, end: int) -> list[tuple[Token, str | None]]:
        changes: list[tuple[Token, str | None]] = []
        for word in _WORD.finditer(text, start, end):
            spelling = respell(word[0], self._can_encode)
            if spelling == word[0]:
                continue
            first = word.start()
            if (
                spelling is None
                and changes
                and changes[-1][1] is None
                and changes[-1][0].end == first
            ):
                first = changes.pop()[0].start
            if spelling and word[0].isalpha() and len(spelling) == len(word[0]):
                self.spellings[spelling] = word[0]
            changes.append(
                (Token("unreadable", text[first : word.end()], first, word.end()), spelling)
            )
        return changes


def _identity(code: Token) -> str:
    """Equal for `%s` and the `%2$s` that a translator made of it."""
    return re.sub(r"^%\d+\$", "%", code.text)
