"""How texts are cut into the tokens that an index holds."""

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from operator import add

import regex

# Retrieval reads no further into a text, which bounds the work for one query or pair.
MAX_CHARACTERS = 10_000

# Scripts that set no space between words, and Korean, which joins particles to them.
_UNSPACED = (
    r"[\p{Han}\p{Hiragana}\p{Katakana}ー\p{Hangul}\p{Thai}\p{Lao}\p{Khmer}\p{Myanmar}\p{Tibetan}]"
)
_LETTER = r"[\p{L}\p{M}\p{N}]"
_RUNS = regex.compile(rf"([{_LETTER}&&{_UNSPACED}]+)|([{_LETTER}--{_UNSPACED}]+)", regex.V1)
_BEYOND_LATIN = re.compile("[^\x00-\u02ff\u1e00-\u206f]")
_LATIN_WORD = re.compile(r"[^\W_]+")


@dataclass(frozen=True, slots=True)
class Tokenizer:
    """A way to cut texts. A cached index is rebuilt when `identity` changes."""

    identity: str
    split: Callable[[str], list[str]]

    def __call__(self, text: str) -> list[str]:
        return self.split(text[:MAX_CHARACTERS])


def words(text: str) -> list[str]:
    """Lower-cased words; in unspaced scripts, each character and each two neighbours."""
    text = unicodedata.normalize("NFKC", text).lower()
    for marker in "&_~":
        if text.count(marker) == 1:  # an accelerator, as in "E&xit", does not end a word
            text = text.replace(marker, "")
    if not _BEYOND_LATIN.search(text):  # the same tokens, three times as fast
        return _LATIN_WORD.findall(text)
    tokens: list[str] = []
    for unspaced, word in _RUNS.findall(text):
        if word:
            tokens.append(word)
        else:
            tokens += unspaced
            tokens += map(add, unspaced, unspaced[1:])
    return tokens


def word_tokenizer(language: str) -> Tokenizer:
    return Tokenizer(f"words 2, regex {regex.__version__}", words)


def scikit_tokenizer(language: str) -> Tokenizer:
    """scikit-learn's default: lower-cased runs of two or more word characters."""
    pattern = re.compile(r"\b\w\w+\b")
    return Tokenizer("scikit-learn 1", lambda text: pattern.findall(text.lower()))


def moses_tokenizer(language: str) -> Tokenizer:
    """The first paper's tokens: Moses', with their case kept."""
    from mutatis.retrieval.moses import VERSION, Moses

    code = language.partition("-")[0]
    return Tokenizer(f"moses 1, {code}, sacremoses {VERSION}", Moses(code).split)
