"""Stand-ins for what a model must not, or cannot, read."""

import re
from collections import Counter
from collections.abc import Iterator
from itertools import count
from typing import NamedTuple

from mutatis.checks.arguments import describe_difference
from mutatis.checks.codes import find_codes
from mutatis.checks.markup import VOID, is_character, tag_name
from mutatis.checks.placeholders import Token, is_ordered
from mutatis.checks.spelling import WORD, CanEncode, repair, respell

MASK = "[{}]"
_MASKS = re.compile(r"\[ ?(\d{1,4}) ?\]")
_SPACED_MASKS = re.compile(rf"( ?){_MASKS.pattern}( ?)")
_SHORT = re.compile(r"%[sd\d%]")  # models copy these as well as any mask


class Hidden(NamedTuple):
    """What one mask stands for: a code, or several that touch."""

    text: str
    ordered: bool = False
    unreadable: bool = False
    tight_left: bool = False  # the model sees a space on this side, which is taken out again
    tight_right: bool = False


class Masks:
    """The masks of one text, numbered in order, passing over those that it happens to contain."""

    def __init__(self, text: str, flags: frozenset[str], can_encode: CanEncode) -> None:
        self._text, self._flags = text, flags
        taken = set(_MASKS.findall(text))
        self._names = (MASK.format(n) for n in count(1) if str(n) not in taken)
        self._can_encode = can_encode
        self.hidden: dict[str, Hidden] = {}
        self.spellings: dict[str, str] = {}  # a respelled word -> the real one

    def apply(self, text: str) -> str:
        """Mask the text. Applied next to its translation, the same code gets the same mask."""
        text = repair(text, self._can_encode)
        earlier: dict[str, list[str]] = {}
        for name, hidden in reversed(self.hidden.items()):
            earlier.setdefault(_unnumbered(hidden.text), []).append(name)
        pieces, position = [], 0
        for run in self._runs(text):
            start, end = run[0].start, run[-1].end
            names = earlier.get(_unnumbered(text[start:end]))
            name = names.pop() if names else next(self._names)
            hidden = _hide(run, text)
            self.hidden.setdefault(name, hidden)
            # A word that touches a mask is split into other tokens, and often left untranslated.
            padded = " " * hidden.tight_left + name + " " * hidden.tight_right
            pieces += [self._respell(text[position:start]), padded]
            position = end
        return "".join(pieces) + self._respell(text[position:])

    def problem(self, masked: str, answer: str) -> str:
        """How the answer's masks differ from those of the masked text, if they do."""
        names = _names_in(answer)
        wanted, found = Counter(_names_in(masked)), Counter(names)
        lost = [self.hidden[name].text for name in wanted - found if name in self.hidden]
        # A model that copies an example may write a code itself, and the checker counts those.
        lost = [code for code in lost if code not in answer]
        if lost or found - wanted:
            return describe_difference(lost, found - wanted)
        ordered = {name: None for name, hidden in self.hidden.items() if hidden.ordered}
        if [name for name in names if name in ordered] != [n for n in ordered if n in found]:
            return "unnumbered placeholders changed places"
        return ""

    def remove(self, answer: str) -> str:
        def reveal(found: re.Match[str]) -> str:
            hidden = self.hidden.get(MASK.format(found[2]))
            if hidden is None:
                return found[0]
            left = "" if hidden.tight_left else found[1]
            return left + hidden.text + ("" if hidden.tight_right else found[3])

        return _SPACED_MASKS.sub(reveal, answer)

    def _runs(self, text: str) -> list[list[Token]]:
        """The codes to mask. Those that touch share a mask: weak models lose their way in many."""
        runs: list[list[Token]] = []
        for code in self._codes(text):
            if runs and runs[-1][-1].end == code.start:
                runs[-1].append(code)
            else:
                runs.append([code])
        return [run for run in runs if any(map(self._needs_mask, run))]

    def _codes(self, text: str) -> Iterator[Token]:
        position = 0
        for code in find_codes(text, self._flags, self._text):
            yield from self._unreadable(text, position, code.start)
            yield code
            position = code.end
        yield from self._unreadable(text, position, len(text))

    def _unreadable(self, text: str, start: int, end: int) -> Iterator[Token]:
        if not self._is_readable(text[start:end]):
            for word in WORD.finditer(text, start, end):
                if respell(word[0], self._can_encode) is None:
                    yield Token("unreadable", word[0], *word.span())

    def _needs_mask(self, code: Token) -> bool:
        if not self._is_readable(code.text):
            return True
        if code.style == "entity":
            return is_character(code)
        return code.style != "address" and not _SHORT.fullmatch(code.text)

    def _is_readable(self, text: str) -> bool:
        return all(map(self._can_encode, set(text) - {" "}))

    def _respell(self, text: str) -> str:
        def spell(word: re.Match[str]) -> str:
            spelling = respell(word[0], self._can_encode) or ""
            is_capitalized = word.start() == 0 and word[0] == spelling.capitalize()  # by its place
            if spelling != word[0] and word[0].isalpha() and not is_capitalized:
                self.spellings[spelling] = word[0]
            return spelling

        return text if self._is_readable(text) else WORD.sub(spell, text)


def _hide(run: list[Token], text: str) -> Hidden:
    first, last = run[0], run[-1]
    before, after = text[first.start - 1 : first.start], text[last.end : last.end + 1]
    closes = first.style == "tag" and (first.text[1] == "/" or tag_name(first) in VOID)
    opens = last.style == "tag" and last.text[1] != "/"
    opens = opens and (last.text[-2] != "/" or tag_name(last) in VOID)
    return Hidden(
        text[first.start : last.end],
        ordered=any(map(is_ordered, run)),
        unreadable=any(code.style == "unreadable" for code in run),
        tight_left=bool(before.strip()) if closes else _is_glued(first, before),
        tight_right=bool(after.strip()) if opens else _is_glued(last, after),
    )


def _is_glued(code: Token, neighbour: str) -> bool:
    return code.style in ("entity", "unreadable") and (neighbour.isalnum() or neighbour == "/")


def _names_in(text: str) -> list[str]:
    return [MASK.format(number) for number in _MASKS.findall(text)]


def _unnumbered(code: str) -> str:
    """Equal for `%s` and the `%2$s` that a translator made of it."""
    return re.sub(r"%\d+\$", "%", code)
