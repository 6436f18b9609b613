"""Spellings that a model's tokenizer can represent, for characters that it cannot."""

import re
import unicodedata
from collections.abc import Callable

CanEncode = Callable[[str], bool]

WORD = re.compile(r"[\w\u0300-\u036f]++|[^\w ]")  # with its accents; or one other character

_LOOK_ALIKES = {
    **dict.fromkeys("“”„‟«»", '"'),
    **dict.fromkeys("‘’‚‛‹›´`", "'"),
    **dict.fromkeys("‐‑‒–—―−", "-"),
    **dict.fromkeys("\xad\u200b\ufeff", ""),
    **dict(zip("łŁøØđĐıßœŒæÆ", [*"lLoOdDi", "ss", "oe", "Oe", "ae", "Ae"], strict=True)),
}
_MOJIBAKE = re.compile("[ÂÃ][\x80-\xbf]|â[\x80-\xbf]{2}")  # UTF-8 that was read as Latin-1


def repair(text: str, can_encode: CanEncode) -> str:
    """`IdentitÃ¤t` as `Identität`, for a model that could not even see the damage."""

    def decode(found: re.Match[str]) -> str:
        return found[0] if all(map(can_encode, found[0])) else found[0].encode("latin-1").decode()

    return _MOJIBAKE.sub(decode, _MOJIBAKE.sub(decode, text))  # it often happened twice


def respell(word: str, can_encode: CanEncode) -> str | None:
    """The word as the model can read it, or None if no spelling is close enough."""
    word = unicodedata.normalize("NFC", word)
    # flan-t5 knows `öffnen`, and makes nothing of `Offnen` or `Oeffnen`.
    for spelling in (word, word.lower()):
        if all(map(can_encode, spelling)):
            return spelling
    spelled = [_respell_character(character, can_encode) for character in word]
    return None if None in spelled else "".join(filter(None, spelled))


def _respell_character(character: str, can_encode: CanEncode) -> str | None:
    decomposed = unicodedata.normalize("NFKD", character)
    choices = (
        character,
        character.lower(),
        _LOOK_ALIKES.get(character, character),
        " " if character.isspace() else character,
        # Accents may go, and `…` may become dots; `²` must not become `2`.
        "".join(c for c in decomposed if not unicodedata.combining(c))
        if character.isalpha() or character == "…"
        else character,
    )
    return next((c for c in choices if c == " " or all(map(can_encode, c))), None)
