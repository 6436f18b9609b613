"""What changed between a memory's source and the text to translate."""

from typing import Literal

import regex
from rapidfuzz.distance import Indel

Change = tuple[Literal["same", "removed", "added"], str]

# Scripts without spaces change a character at a time, and a mark stays with its letter.
UNSPACED = r"\p{Han}\p{Hiragana}\p{Katakana}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}"
TOKEN = regex.compile(rf"[^\W{UNSPACED}]+|\X")


def differences(old: str, new: str) -> list[Change]:
    """Runs of text. Those not added spell `old`, and those not removed spell `new`."""
    before, after = TOKEN.findall(old), TOKEN.findall(new)
    changes: list[Change] = []
    removed = added = ""
    for tag, old_start, old_end, new_start, new_end in Indel.opcodes(before, after).as_list():
        gone, came = "".join(before[old_start:old_end]), "".join(after[new_start:new_end])
        # A shared space alone does not split a changed phrase into words.
        if tag != "equal" or (gone == " " and removed and added):
            removed, added = removed + gone, added + came
        else:
            changes += [*_replacement(removed, added), ("same", gone)]
            removed = added = ""
    return changes + _replacement(removed, added)


def _replacement(removed: str, added: str) -> list[Change]:
    both: list[Change] = [("removed", removed), ("added", added)]
    return [change for change in both if change[1]]
