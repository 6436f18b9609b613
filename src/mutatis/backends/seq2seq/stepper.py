"""One decoder step for many hypotheses, which share their segment's encoder states."""

from typing import Any, NamedTuple

import torch
from torch import Tensor
from transformers import AttentionInterface, AttentionMaskInterface
from transformers.masking_utils import eager_mask

ATTENTION = "mutatis_shared_encoder"


class Seating(NamedTuple):
    """Where each hypothesis sits in a table of segments by beams."""

    segments: Tensor  # [hypothesis]
    beams: Tensor  # [hypothesis]
    width: int
    mask: Tensor  # [segment, 1, 1, prompt token], to add


def _attention(
    module: Any, query: Tensor, key: Tensor, value: Tensor, mask: Tensor | None, **options: Any
) -> tuple[Tensor, None]:
    """Plain products, which at a sentence's length are twice as fast on a CPU as a fused kernel."""
    seating: Seating | None = None if module.is_causal else options.get("seating")
    biases = [mask, options.get("position_bias")]
    if seating:  # a segment's hypotheses read one copy of its encoder states
        table = query.new_zeros(len(key), key.shape[1], seating.width, key.shape[3])
        table[seating.segments, :, seating.beams] = query[:, :, 0]
        query, biases = table, [seating.mask]
    scores = (query * options["scaling"]) @ key.mT
    for bias in biases:
        if bias is not None:
            scores += bias
    attended = scores.softmax(-1) @ value
    if seating:
        return attended[seating.segments, :, seating.beams][:, None], None
    return attended.transpose(1, 2), None


AttentionInterface.register(ATTENTION, _attention)
AttentionMaskInterface.register(ATTENTION, eager_mask)


class DecoderStepper:
    _cache: Any = None

    def __init__(self, model: Any, encoded: Tensor, mask: Tensor, start: list[int]) -> None:
        self._model = model
        self._encoded = encoded  # [segment, prompt token, hidden]
        self._mask = mask[:, None, None].to(encoded.dtype).log()
        self._segments = list(range(len(encoded)))  # of each hypothesis
        for token in start:
            self._step([token] * len(encoded))
        for layer in self._cache.cross_attention_cache.layers:  # else each product would copy them
            layer.keys, layer.values = layer.keys.contiguous(), layer.values.contiguous()

    def logprobs(self) -> Tensor:
        return self._logits[:, -1].log_softmax(-1, dtype=torch.float32)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        if parents != list(range(len(self._segments))):
            self._cache.self_attention_cache.reorder_cache(self._tensor(parents))
            self._segments = [self._segments[parent] for parent in parents]
        alive = sorted(set(self._segments))
        if 4 * len(alive) <= 3 * len(self._encoded):  # copying states pays only now and then
            kept = self._tensor(alive)
            self._cache.cross_attention_cache.reorder_cache(kept)
            self._encoded, self._mask = self._encoded[kept], self._mask[kept]
            self._segments = [alive.index(segment) for segment in self._segments]
        self._step(tokens)

    def _tensor(self, numbers: list[int]) -> Tensor:
        return torch.tensor(numbers, device=self._encoded.device)

    def _step(self, tokens: list[int]) -> None:
        beams = [i - self._segments.index(segment) for i, segment in enumerate(self._segments)]
        seats = self._tensor(self._segments), self._tensor(beams)
        result = self._model(
            encoder_outputs=(self._encoded,),
            decoder_input_ids=self._tensor(tokens)[:, None],
            cache=self._cache,
            use_cache=True,
            seating=Seating(*seats, max(beams) + 1, self._mask),
        )
        self._logits: Tensor = result.logits
        self._cache = result.cache
