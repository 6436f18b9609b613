"""BLEU and chrF on 0 to 100, equal to sacreBLEU's and with its signatures.

Where `language` is None, the references' script decides the tokenizer.
"""

from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cache

import numpy as np
from sacrebleu.metrics.base import Metric
from sacrebleu.metrics.bleu import BLEU
from sacrebleu.metrics.chrf import CHRF

from mutatis.errors import InputError
from mutatis.evaluation.ngrams import Counts, bleu_counts, chrf_counts
from mutatis.evaluation.tokenizers import Tokenizer, choose_tokenizer, is_installed

CHUNK = 256  # segments counted at once: few enough to stay in the processor's cache
_CHRF = CHRF()


@dataclass(frozen=True)
class CorpusScores:
    bleu: float
    chrf: float
    bleu_signature: str
    chrf_signature: str
    # A row for each segment, from which any subset can be scored without reading it again.
    bleu_counts: Counts = field(repr=False, compare=False)
    chrf_counts: Counts = field(repr=False, compare=False)

    def sentence_bleus(self) -> list[float]:
        return [bleu_from_counts(row, sentence=True) for row in self.bleu_counts.tolist()]

    def sentence_chrfs(self) -> list[float]:
        return [chrf_from_counts(row) for row in self.chrf_counts.tolist()]


def sentence_bleu(hypothesis: str, reference: str, language: str | None = None) -> float:
    metric = _bleu(choose_tokenizer(language, [reference]), sentence=True)
    # A perfect match comes out as 100.00000000000004.
    return min(metric.sentence_score(hypothesis, [reference]).score, 100.0)


def sentence_chrf(hypothesis: str, reference: str, language: str | None = None) -> float:
    """chrF needs no tokenizer: it takes `language` so that it can stand in for `sentence_bleu`."""
    return float(_CHRF.sentence_score(hypothesis, [reference]).score)


def corpus_scores(
    hypotheses: Sequence[str],
    references: Sequence[str],
    language: str | None = None,
    tokenizer: Tokenizer | None = None,
) -> CorpusScores:
    if len(hypotheses) != len(references) or not references:
        raise InputError(
            f"{len(hypotheses):,} translations cannot be scored against "
            f"{len(references):,} references"
        )
    tokenizer = tokenizer or choose_tokenizer(language, references)
    metric = _bleu(tokenizer, sentence=False)
    tokenize_word = cache(metric.tokenizer)

    def tokenized(texts: Sequence[str]) -> list[str]:
        # Within a line, 13a never looks past a space, so a word is tokenized only once.
        return [
            " ".join(map(tokenize_word, text.split()))
            if tokenizer == "13a" and "\n" not in text
            else metric.tokenizer(text.rstrip())
            for text in texts
        ]

    chunks = [slice(start, start + CHUNK) for start in range(0, len(references), CHUNK)]
    words = np.vstack(
        [bleu_counts(tokenized(hypotheses[c]), tokenized(references[c])) for c in chunks]
    )
    characters = np.vstack([chrf_counts(hypotheses[c], references[c]) for c in chunks])
    return CorpusScores(
        bleu=bleu_from_counts(words.sum(axis=0).tolist()),
        chrf=chrf_from_counts(characters.sum(axis=0).tolist()),
        bleu_signature=_signature(metric),
        chrf_signature=_signature(_CHRF),
        bleu_counts=words,
        chrf_counts=characters,
    )


def bleu_from_counts(counts: list[int], sentence: bool = False) -> float:
    score = BLEU.compute_bleu(
        counts[2:6], counts[6:], counts[0], counts[1], "exp", effective_order=sentence
    )
    return min(score.score, 100.0)


def chrf_from_counts(counts: list[int]) -> float:
    return _CHRF._compute_score_from_stats(counts).score


@cache
def _bleu(tokenizer: Tokenizer, sentence: bool) -> BLEU:
    if not is_installed(tokenizer):
        raise InputError(
            f'the tokenizer {tokenizer} needs pip install "sacrebleu[{tokenizer[:2]}]"'
        )
    return BLEU(tokenize=tokenizer, effective_order=sentence)


def _signature(metric: Metric) -> str:
    metric.num_refs = 1  # sacreBLEU learns this only by scoring
    return str(metric.get_signature())
