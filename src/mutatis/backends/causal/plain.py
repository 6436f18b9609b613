"""Batched `generate`, for models whose state cannot be shared or rolled back."""

from collections.abc import Iterator, Sequence
from typing import Any

import torch

from mutatis.backends.causal.answer import Answer

LARGEST_BATCH = 32


class PlainEngine:
    def __init__(self, model: Any, batch_tokens: int, context: int) -> None:
        self._context = context
        self._model = model
        self._batch_tokens = batch_tokens

    def release(self, session: int) -> None:
        """Nothing is kept between calls."""

    def run(self, answers: Sequence[Answer]) -> None:
        for batch in self._batches(answers):
            self._generate(batch)

    def _batches(self, answers: Sequence[Answer]) -> Iterator[list[Answer]]:
        batch: list[Answer] = []
        for answer in sorted(answers, key=lambda answer: -len(answer.prompt)):
            if batch and not self._may_join(batch, answer):
                yield batch
                batch = []
            batch.append(answer)
        if batch:
            yield batch

    def _may_join(self, batch: Sequence[Answer], answer: Answer) -> bool:
        recurrent = not hasattr(self._model.config.get_text_config(), "num_attention_heads")
        if recurrent and len(answer.prompt) != len(batch[0].prompt):
            return False  # padding might enter its state
        # Every row runs until the last one ends, and must stay inside the context meanwhile.
        longest = len(batch[0].prompt) + batch[0].limit
        fits = (
            answer.limit <= batch[0].limit or len(batch[0].prompt) + answer.limit <= self._context
        )
        return fits and len(batch) < min(LARGEST_BATCH, self._batch_tokens // longest)

    def _generate(self, batch: Sequence[Answer]) -> None:
        width, device = len(batch[0].prompt), self._model.device
        padding = [[0] * (width - len(answer.prompt)) for answer in batch]
        rows = list(zip(padding, batch, strict=True))

        def record(_: torch.Tensor, scores: torch.Tensor) -> torch.Tensor:
            for answer, row, logprobs in zip(batch, scores, scores.log_softmax(-1), strict=True):
                if not answer.done:
                    token, logprob = answer.chooser(logprobs)
                    answer.extend([token], [logprob])
                    row[token] = torch.inf  # so that `generate` goes on from it
            return scores

        def done(*_: object, **__: object) -> torch.Tensor:
            return torch.tensor([answer.done for answer in batch], device=device)

        self._model.generate(
            input_ids=torch.tensor([pad + a.prompt for pad, a in rows], device=device),
            attention_mask=torch.tensor(
                [pad + [1] * len(a.prompt) for pad, a in rows], device=device
            ),
            max_new_tokens=max(answer.limit for answer in batch),
            logits_processor=[record],
            stopping_criteria=[done],
        )
