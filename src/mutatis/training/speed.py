"""Where a model trains, and the settings that make it quick there."""

import os

import torch
from transformers import PreTrainedModel
from transformers.models.t5.modeling_t5 import T5LayerNorm

from mutatis.backends import hardware
from mutatis.backends.activations import fuse_activations


def dtype() -> torch.dtype:
    """bf16 where the hardware has it. fp16 is left out: T5 overflows in it."""
    return torch.bfloat16 if hardware.float_dtype("auto") == torch.bfloat16 else torch.float32


def autocast() -> torch.autocast:
    return torch.autocast(hardware.device(), torch.bfloat16, enabled=dtype() == torch.bfloat16)


def keep_few_kernels() -> None:
    """Call it before the first product.

    Each batch has shapes of its own, and a thousand kernels kept for those shred the heap.
    """
    for cache in ("ONEDNN_PRIMITIVE_CACHE_CAPACITY", "LRU_CACHE_CAPACITY"):
        os.environ.setdefault(cache, "48")


def prepare(model: PreTrainedModel) -> None:
    model.to(hardware.device())
    if hardware.device() == "cpu":
        # The fused kernel's backward pass is several times slower on short texts.
        model.set_attn_implementation("eager")
        hardware.keep_freed_memory()
    fuse_activations(model, dtype())
    for module in model.modules():
        if isinstance(module, T5LayerNorm):  # else each layer that reads it casts it anew
            module.register_forward_hook(lambda _, __, output: output.to(dtype()))
