"""Attention over the store, plugged into transformers so that its model code runs unchanged."""

from collections.abc import Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any

import numpy as np
import torch
from transformers import AttentionInterface

from mutatis.backends.causal.store import Store
from mutatis.backends.causal.tiles import Batch, Span, plan

# Architectures in which tokens meet in softmax attention alone. Each is tested against `generate`.
PACKABLE = frozenset({
    "cohere", "gemma", "gemma2", "gemma3_text", "granite", "llama", "mistral", "mixtral", "olmo2",
    "phi3", "qwen2", "qwen3", "qwen3_moe", "smollm3", "xglm",
})  # fmt: skip


def can_pack(config: Any) -> bool:
    # These scalings of the rotary angles change with the longest sequence in the pass.
    rope = str(getattr(config, "rope_parameters", ""))
    return config.model_type in PACKABLE and "dynamic" not in rope and "longrope" not in rope


def install(model: Any) -> None:
    """From now on the model takes one row of packed sequences, and `packed=PackedAttention`."""
    if model.config.model_type == "xglm":  # it predates the attention interface
        for layer in model.model.layers:
            layer.self_attn.forward = partial(_xglm_attention, layer.self_attn)
    else:
        AttentionInterface.register("mutatis_packed", _attention)
        model.set_attn_implementation("mutatis_packed")


@dataclass(frozen=True, slots=True)
class _Product:
    """A batch of tiles, as indexes into tensors that are flattened to [vectors, width]."""

    queries: torch.Tensor
    keys_and_values: torch.Tensor
    mask: torch.Tensor  # [tiles, 1, queries, last keys]: every query sees the keys before those


class PackedAttention:
    """The attention of one forward pass. Every layer reuses its indexes and masks."""

    def __init__(self, store: Store, spans: Sequence[Span], device: torch.device) -> None:
        self._store = store
        self._device = device
        self._batches = plan(spans)
        self._written = self._tensor(np.concatenate([s.slots[-len(s.rows) :] for s in spans]))
        self._layouts: dict[int | None, tuple[list[_Product], torch.Tensor]] = {}

    def attend(
        self,
        layer: int,
        query: torch.Tensor,  # [1, heads, tokens, width], scaled
        key: torch.Tensor,  # [1, key heads, tokens, width]
        value: torch.Tensor,
        window: int | None = None,
        softcap: float | None = None,
    ) -> torch.Tensor:  # [1, tokens, heads, width]
        _, heads, tokens, width = query.shape
        key_heads = key.shape[1]
        if window not in self._layouts:
            self._layouts[window] = self._layout(heads, key_heads, window)
        products, order = self._layouts[window]
        stored = self._store.write(layer, self._written, key[0], value[0]).view(-1, width)
        vectors = query.transpose(1, 2).reshape(-1, width).to(stored.dtype)
        outputs = []
        for product in products:
            tiles, _, rows, masked = product.mask.shape
            count = key_heads * tiles
            queries = vectors.index_select(0, product.queries).view(count, -1, width)
            keys, values = stored.index_select(0, product.keys_and_values).view(2, count, -1, width)
            scores = torch.bmm(queries, keys.transpose(1, 2))
            if softcap:
                scores = torch.tanh(scores / softcap) * softcap
            by_row = scores.view(key_heads, tiles, -1, rows, scores.shape[-1])
            by_row[..., -masked:].add_(product.mask)
            torch.softmax(scores, -1, out=scores)
            outputs.append(torch.bmm(scores, values).view(-1, width))
        result = torch.cat(outputs).index_select(0, order)
        return result.view(1, tokens, heads, width).to(query.dtype)

    def _layout(
        self, heads: int, key_heads: int, window: int | None
    ) -> tuple[list[_Product], torch.Tensor]:
        """The products, and where each of the pass's vectors is among their results."""
        head = np.arange(heads).reshape(key_heads, 1, -1, 1)
        plane = np.arange(2 * key_heads).reshape(-1, 1, 1) * self._store.capacity
        # [key heads, tiles, heads that share a key head, queries]; padding is negative
        queries = [(batch.rows[:, None] * heads + head).ravel() for batch in self._batches]
        products = [
            _Product(
                self._tensor(indexes.clip(0)),
                self._tensor((plane + batch.slots).ravel()),
                self._mask(batch, window),
            )
            for batch, indexes in zip(self._batches, queries, strict=True)
        ]
        order = np.concatenate(queries).argsort()[-len(self._written) * heads :]
        return products, self._tensor(order)

    def _mask(self, batch: Batch, window: int | None) -> torch.Tensor:
        unseen = batch.distances < 0
        if window:
            unseen |= batch.distances >= window
        unseen = unseen[..., unseen.any((0, 1)).argmax() // 32 * 32 :]
        mask = torch.zeros(unseen.shape, dtype=self._store.dtype, device=self._device)
        return mask.masked_fill_(self._tensor(unseen), -torch.inf)[:, None]

    def _tensor(self, array: Any) -> torch.Tensor:
        return torch.from_numpy(array).to(self._device)


def _attention(
    module: Any,
    query: torch.Tensor,
    key: torch.Tensor,
    value: torch.Tensor,
    attention_mask: object,
    *,
    packed: PackedAttention,
    scaling: float,
    sliding_window: int | None = None,
    softcap: float | None = None,
    **_: object,
) -> tuple[torch.Tensor, None]:
    query = query * scaling
    return packed.attend(module.layer_idx, query, key, value, sliding_window, softcap), None


def _xglm_attention(
    module: Any, hidden_states: torch.Tensor, *, packed: PackedAttention, **_: object
) -> tuple[torch.Tensor, None]:
    query, key, value = (
        project(hidden_states).unflatten(-1, (module.num_heads, -1)).transpose(1, 2)
        for project in (module.q_proj, module.k_proj, module.v_proj)
    )
    output = packed.attend(module.layer_idx, query * module.scaling, key, value)
    return module.out_proj(output.flatten(2)), None
