"""Running a cross-encoder over (source, translation) pairs of any length."""

import re
from collections.abc import Callable, Iterator, Sequence
from typing import Any

import numpy as np
import torch
from transformers import AutoModelForSequenceClassification

from mutatis.backends import pretrained
from mutatis.errors import ModelError

Encoded = dict[str, list[int]]
BATCH_TOKENS = 1024


class CrossEncoder:
    """A model without a trained one-output layer gets a new one, and `trained` is false."""

    def __init__(self, name: str, dtype: torch.dtype) -> None:
        self.tokenizer = pretrained.load_tokenizer(name)
        with pretrained.loading(name):
            loaded: Any = AutoModelForSequenceClassification.from_pretrained(
                pretrained.local_folder(name),
                num_labels=1,
                problem_type="regression",
                ignore_mismatched_sizes=True,
                output_loading_info=True,
                dtype=dtype,
                trust_remote_code=False,
            )
        self.model, report = loaded
        self.trained = not (report["missing_keys"] or report["mismatched_keys"])
        # RoBERTa's family keeps two positions for padding, and a tokenizer may state no limit.
        positions = getattr(self.model.config, "max_position_embeddings", 514) - 2
        self.window = int(min(self.tokenizer.model_max_length, positions))

    def encode(self, pairs: Sequence[tuple[str, str]]) -> Iterator[tuple[int, Encoded]]:
        """Each pair's index with its tokens. One that passes the window comes in several pieces."""
        if not pairs:
            return
        sources, translations = map(list, zip(*pairs, strict=True))
        batch = self.tokenizer(sources, translations, return_attention_mask=False, verbose=False)
        for index, (source, translation) in enumerate(pairs):
            if len(batch["input_ids"][index]) <= self.window:
                yield index, {key: rows[index] for key, rows in batch.items()}
            elif max(len(source), len(translation)) <= 1:
                raise ModelError(f"the estimator's window of {self.window} tokens holds no text")
            else:
                halves = list(zip(_halve(source), _halve(translation), strict=True))
                yield from ((index, piece) for _, piece in self.encode(halves))

    def forward(self, pieces: Sequence[Encoded]) -> torch.Tensor:
        batch = self.tokenizer.pad(
            list(pieces), return_attention_mask=True, return_tensors="pt", verbose=False
        )
        logits: torch.Tensor = self.model(**batch.to(self.model.device)).logits
        return logits[:, 0].float()

    @torch.no_grad()
    def outputs(
        self, pairs: Sequence[tuple[str, str]], progress: Callable[[float], None] | None = None
    ) -> list[float]:
        """The raw output for each pair; for a long one, the mean over its pieces."""
        distinct = list(dict.fromkeys(pairs))
        pieces = sorted(self.encode(distinct), key=lambda piece: -len(piece[1]["input_ids"]))
        sums, counts = np.zeros(len(distinct)), np.zeros(len(distinct))
        start = 0
        while start < len(pieces):
            size = max(1, BATCH_TOKENS // len(pieces[start][1]["input_ids"]))
            owners, batch = map(list, zip(*pieces[start : start + size], strict=True))
            np.add.at(sums, owners, self.forward(batch).cpu().numpy())
            np.add.at(counts, owners, 1)
            start += size
            if progress:
                progress(len(batch) * len(pairs) / len(pieces))
        means = dict(zip(distinct, map(float, sums / counts), strict=True))
        return [means[pair] for pair in pairs]


def _halve(text: str) -> tuple[str, str]:
    """Cut at the middle, or at a space just after it."""
    middle = len(text) // 2
    space = re.compile(r"\s").search(text, middle, middle + len(text) // 10)
    cut = space.start() if space else middle
    return text[:cut], text[cut:]
