"""Adaptive machine translation from a translation memory."""

from typing import TYPE_CHECKING

from mutatis.errors import InputError, ModelError, MutatisError
from mutatis.settings import Settings
from mutatis.types import Pair, Segment, Translation

if TYPE_CHECKING:
    from mutatis.translator import Translator

__all__ = [
    "InputError",
    "ModelError",
    "MutatisError",
    "Pair",
    "Segment",
    "Settings",
    "Translation",
    "Translator",
]


def __getattr__(name: str) -> object:
    if name == "Translator":  # imported on first use, so that `--help` stays quick
        from mutatis.translator import Translator

        return Translator
    raise AttributeError(name)
