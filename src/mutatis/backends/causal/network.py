"""Loading a causal model's weights in the form that suits the hardware."""

from dataclasses import dataclass
from typing import Any

import torch
from transformers import AutoModelForCausalLM, GenerationConfig

from mutatis.backends import hardware, pretrained
from mutatis.backends.causal.attention import can_pack
from mutatis.backends.causal.codec import prompt_tokens
from mutatis.backends.causal.widening import widen
from mutatis.errors import InputError, ModelError
from mutatis.settings import Precision

LARGE = 10**9  # parameters


@dataclass(frozen=True)
class Network:
    model: Any
    packs: bool  # whether the packed engine can run it
    dtype: torch.dtype
    int8: bool
    large: bool
    ends: set[int]  # tokens that end an answer

    @property
    def token_bytes(self) -> int:
        """The size of one token's keys and values."""
        config = self.model.config.get_text_config()
        heads = getattr(config, "num_attention_heads", 1)
        width = getattr(config, "head_dim", None) or config.hidden_size // heads
        key_heads = getattr(config, "num_key_value_heads", None) or heads
        return int(2 * config.num_hidden_layers * key_heads * width * self.dtype.itemsize)


def load_network(name: str, tokenizer: Any, precision: Precision) -> Network:
    packs = can_pack(pretrained.load_config(name))
    int8 = _uses_int8(precision, packs)
    dtype = hardware.float_dtype(precision)
    # Weights in their stored format are mapped from the file; any other format is a copy.
    as_stored = packs and dtype == torch.float32 and precision != "fp32"
    model = _read(name, "auto" if as_stored else dtype)
    large = model.num_parameters() > LARGE
    if as_stored and large:
        widen(model)
    elif as_stored:
        model.float()
    if int8:
        from mutatis.backends.int8.layers import CALIBRATION, quantize

        quantize(model, prompt_tokens(tokenizer, CALIBRATION))
    stated = model.generation_config.eos_token_id
    ends = {*(stated if isinstance(stated, list) else [stated]), tokenizer.eos_token_id} - {None}
    # Its own sampling and penalties are meant for chat.
    model.generation_config = GenerationConfig()  # type: ignore[no-untyped-call]
    return Network(model, packs, dtype, int8, large, ends)


def _uses_int8(precision: Precision, packs: bool) -> bool:
    possible = packs and hardware.has_int8()
    if precision == "int8" and not possible:
        cause = "it needs an x86 CPU with VNNI" if packs else "this architecture has none"
        raise InputError(f"--precision int8 cannot be used: {cause}. Try auto.")
    return possible and precision in ("int8", "auto")


def _read(name: str, dtype: torch.dtype | str) -> Any:
    folder = pretrained.local_folder(name)
    with pretrained.loading(name):
        loaded: Any = AutoModelForCausalLM.from_pretrained(
            folder,
            dtype=dtype,
            device_map=hardware.device(),
            trust_remote_code=False,
            output_loading_info=True,
        )
    model, report = loaded
    if missing := sorted(report["missing_keys"]):  # transformers would fill them at random
        raise ModelError(f"{name}: not a whole causal language model: it lacks {missing[0]}")
    return model
