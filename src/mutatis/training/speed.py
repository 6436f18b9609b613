"""Where a model trains, and the settings that make it quick there."""

import torch
from transformers import PreTrainedModel
from transformers.activations import NewGELUActivation

from mutatis.backends import hardware


def dtype() -> torch.dtype:
    """bf16 where the hardware has it. fp16 is left out: T5 overflows in it."""
    return torch.bfloat16 if hardware.float_dtype("auto") == torch.bfloat16 else torch.float32


def autocast() -> torch.autocast:
    return torch.autocast(hardware.device(), torch.bfloat16, enabled=dtype() == torch.bfloat16)


def prepare(model: PreTrainedModel) -> None:
    model.to(hardware.device())
    if hardware.device() == "cpu":
        # The fused kernel's backward pass is several times slower on short texts.
        model.set_attn_implementation("eager")
        hardware.keep_freed_memory()
    for module in list(model.modules()):
        for name, child in module.named_children():
            if isinstance(child, NewGELUActivation):  # the same function, in one kernel for eight
                setattr(module, name, torch.nn.GELU(approximate="tanh"))
