"""Causal language models in this process."""

from mutatis.backends.causal.backend import CausalBackend
from mutatis.backends.causal.codec import prompt_tokens

__all__ = ["CausalBackend", "prompt_tokens"]
