"""The matches' targets as one row of tokens, each with what speaks for and against it."""

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np
from numpy.typing import NDArray

from mutatis.alignment import Floats, align
from mutatis.retrieval.tokens import words
from mutatis.types import Match

Integers = NDArray[np.int64]
Encode = Callable[[list[str]], list[list[int]]]
FEATURES = 22
MAX_TOKENS = 200  # of one match
GRAM = 4


class Evidence(NamedTuple):
    vocabulary: Integers  # [distinct token]
    slots: Integers  # [place]: its token, as an index into the vocabulary
    offsets: Integers  # [place]: tokens before it in its own target
    features: Floats  # [place, feature]
    links: Floats  # [word of the source, distinct token]: how surely the token translates it


def gather_evidence(source: str, matches: Sequence[Match], encode: Encode, end: int) -> Evidence:
    """The source itself comes last, as a match whose tokens may be copied."""
    texts = [source, *(m.source for m in matches), *(m.target for m in matches)]
    query, *encoded = encode(texts)
    sources = [tokens[:MAX_TOKENS] for tokens in encoded[: len(matches)]]
    targets = [[*tokens[:MAX_TOKENS], end] for tokens in encoded[len(matches) :]]
    worded = [words(text)[:MAX_TOKENS] for text in texts[: len(matches) + 1]]
    # Pieces of words link compounds and inflected forms.
    pieces = [[piece for word in text for piece in _pieces(word)] for text in worded]
    rows = [*targets, [*query, end]]
    tokens = np.concatenate(rows)
    lengths = np.array([len(row) for row in rows])
    owner = np.repeat(np.arange(len(rows)), lengths)
    offsets = np.arange(len(tokens)) - (lengths.cumsum() - lengths)[owner]
    vocabulary, slots = np.unique(tokens, return_inverse=True)
    inner = len(tokens) - len(rows[-1])  # places that belong to real matches

    def padded(values: Floats) -> Floats:
        return np.pad(values, (0, len(rows[-1])))

    columns: list[NDArray[np.generic]] = []
    links = []
    for asked, *known in (worded, pieces):
        alignment = align(asked, known, targets)
        unit = np.array([alignment.columns[token] for row in targets for token in row], np.int64)
        support = padded(alignment.support[owner[:inner], unit])
        links.append(np.zeros((len(alignment.lexicon), len(vocabulary)), np.float32))
        links[-1][:, vocabulary.searchsorted(list(alignment.columns))] = np.sqrt(
            alignment.lexicon * alignment.dice
        )
        columns += [
            support,
            np.where(offsets == 0, 1, np.roll(support, 1)),
            padded(alignment.lexicon.max(0, initial=0)[unit]),
            padded(alignment.dice.max(0, initial=0)[unit]),
            padded(alignment.recall[owner[:inner]]),
            padded(alignment.precision[owner[:inner]]),
        ]
    similarity = np.array([*(match.score / 100 for match in matches), 0.0])
    copied = [
        token in held for row, held in zip(targets, map(set, sources), strict=True) for token in row
    ]
    columns += [
        padded(alignment.frequency[unit]),
        similarity[owner],
        np.full(len(tokens), similarity.max()),
        owner == 0,
        np.log1p(owner) / 4,
        owner == len(matches),
        tokens == end,
        np.isin(tokens, query),
        padded(np.array(copied, np.float32)),
        np.full(len(tokens), np.log1p(len(query)) / 4),
    ]
    features = np.stack(columns, 1, dtype=np.float32)
    return Evidence(vocabulary, slots, offsets, features, _word_links(worded[0], *links))


def _pieces(word: str) -> list[str]:
    marked = f" {word} "
    return [marked[start : start + GRAM + 1] for start in range(0, max(1, len(marked) - GRAM))]


def _word_links(source: list[str], by_word: Floats, by_piece: Floats) -> Floats:
    """A word's own links or, where they are stronger, those of its pieces."""
    rows = {
        piece: row for row, piece in enumerate(dict.fromkeys(p for w in source for p in _pieces(w)))
    }
    word_rows = {word: row for row, word in enumerate(dict.fromkeys(source))}
    links = np.zeros((max(1, len(source)), by_word.shape[1]), np.float32)
    for place, word in enumerate(source):
        shared = by_piece[[rows[piece] for piece in _pieces(word)]].mean(0)
        links[place] = np.maximum(by_word[word_rows[word]], shared)
    return links
