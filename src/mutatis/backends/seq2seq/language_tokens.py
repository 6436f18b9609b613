"""Telling a multilingual translation model, such as mBART-50 or NLLB, which languages to use."""

import re
from typing import Any

import langcodes

from mutatis.errors import InputError

_LANGUAGE_TOKEN = re.compile(r"[a-z]{2}_[A-Z]{2}|[a-z]{3}_[A-Z][a-z]{3}|__[a-z]{2,3}__")


def set_languages(tokenizer: Any, source: str, target: str) -> list[int]:
    """Sets the tokenizer's languages, and returns the tokens that an answer must start with."""
    if not hasattr(tokenizer, "src_lang"):
        return []
    tokens = [token for token in tokenizer.get_vocab() if _LANGUAGE_TOKEN.fullmatch(token)]
    tokenizer.src_lang = _token_for(source, tokens).strip("_")
    target_token = _token_for(target, tokens)
    tokenizer.tgt_lang = target_token.strip("_")
    return [tokenizer.convert_tokens_to_ids(target_token)]


def _token_for(language: str, tokens: list[str]) -> str:
    def written(code: str) -> tuple[str | None, str | None]:
        full = langcodes.get(code.strip("_").removesuffix("_XX")).prefer_macrolanguage().maximize()
        return full.language, full.script

    for token in sorted(tokens):
        if written(token) == written(language):
            return token
    raise InputError(f"the model does not translate '{language}'")
