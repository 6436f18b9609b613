"""`qe label`: synthetic labels, from a model's translations and their sentence BLEU."""

from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path
from typing import Any

from mutatis.build import with_languages
from mutatis.errors import InputError
from mutatis.evaluation.metrics import corpus_scores
from mutatis.memory import Memory
from mutatis.settings import Settings
from mutatis.training.holdout import sample
from mutatis.types import Pair, Translation


def choose_pairs(corpus: Path | None, settings: Settings, most: int | None) -> list[Pair]:
    """Distinct pairs of the corpus, or else of the memory."""
    if most is not None and most < 1:
        raise InputError(f"--sample must be at least 1, not {most}")
    if not (corpus or settings.memory):
        raise InputError("nothing to label: give a corpus, or --memory")
    _, source, target = with_languages(settings)
    pairs = Memory.open([corpus] if corpus else settings.memory, source, target)
    return sample(list(dict.fromkeys(pairs)), most, settings.seed)


def label_translations(
    pairs: Sequence[Pair], translations: Iterable[Translation], language: str, candidates: bool
) -> Iterator[dict[str, Any]]:
    """A row for each translation that did not fail, or for each of its distinct candidates."""
    rows = [
        (pair, text)
        for pair, translation in zip(pairs, translations, strict=True)
        if not translation.error
        for text in dict.fromkeys(
            [translation.text, *(each.text for each in translation.candidates if candidates)]
        )
    ]
    if not rows:
        return
    scores = corpus_scores([text for _, text in rows], [pair.target for pair, _ in rows], language)
    for (pair, text), bleu in zip(rows, scores.sentence_bleus(), strict=True):
        label = round(bleu, 2)
        yield {"source": pair.source, "translation": text, "reference": pair.target, "label": label}
