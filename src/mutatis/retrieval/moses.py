"""sacremoses' tokenizer, with the same tokens and its slowest steps cut short."""

import re

import sacremoses

VERSION = sacremoses.__version__

# No rule of Moses applies to a text of these characters. It reads "DOTMULTI" as its own marker.
_PLAIN = re.compile(r"[ 0-9A-Za-zÀ-ÖØ-öø-ÿ-]*")


class Moses(sacremoses.MosesTokenizer):  # type: ignore[misc]
    """The library builds a set of a whole alphabet in each call of two of its tests."""

    def __init__(self, language: str) -> None:
        super().__init__(language)
        self._lower = frozenset(self.IsLower)
        self._letters = frozenset(self.IsAlpha)

    def islower(self, text: str) -> bool:
        return self._lower.issuperset(text)

    def isanyalpha(self, text: str) -> bool:
        return not self._letters.isdisjoint(text)

    def split(self, text: str) -> list[str]:
        if _PLAIN.fullmatch(text) and "DOTMULTI" not in text:
            return text.split()
        return list(self.tokenize(text, escape=False))
