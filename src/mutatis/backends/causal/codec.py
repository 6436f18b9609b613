"""Between text and a causal model's tokens."""

import re
from collections.abc import Iterable, Sequence
from functools import lru_cache
from typing import Any

from jinja2 import TemplateError

from mutatis.errors import InputError
from mutatis.types import Message, Prompt

# A noncharacter. Text is tokenized apart on its two sides, so it can break up a control token.
_BREAK = "\ufdd0"


def prompt_tokens(tokenizer: Any, prompt: Prompt, source: str = "") -> list[int]:
    """What the model reads. Messages and `source` stay text even where they spell `</s>`."""
    if isinstance(prompt, str):
        text = prompt.replace(source, _as_text(tokenizer, source))
    else:
        messages = [Message(role, _as_text(tokenizer, content)) for role, content in prompt]
        text = _chat_text(tokenizer, messages)
    first, *rest = text.split(_BREAK)
    # A chat template writes its own start token.
    tokens: list[int] = tokenizer.encode(first, add_special_tokens=isinstance(prompt, str))
    for piece in rest:
        tokens += tokenizer.encode(piece, add_special_tokens=False)
    return tokens


def _as_text(tokenizer: Any, text: str) -> str:
    return _control_tokens(tokenizer).sub(lambda found: found[0][0] + _BREAK + found[0][1:], text)


@lru_cache(maxsize=4)
def _control_tokens(tokenizer: Any) -> re.Pattern[str]:
    added = tokenizer.added_tokens_decoder.values()
    return re.compile("|".join(re.escape(t.content) for t in added if t.special) or "(?!)")


def _chat_text(tokenizer: Any, messages: Sequence[Message]) -> str:
    if not tokenizer.chat_template:
        raise InputError("this model has no chat template: use --template labelled")
    try:
        text: str = tokenizer.apply_chat_template(
            [message._asdict() for message in messages],
            add_generation_prompt=True,
            enable_thinking=False,
            tokenize=False,
        )
    except TemplateError as error:
        if len(messages) < 2 or messages[0].role != "system":
            raise InputError(f"the model's chat template refuses the prompt: {error}") from error
        system, user, *rest = messages  # some models, such as Gemma 2, know no system role
        merged = Message("user", f"{system.content}\n\n{user.content}")
        return _chat_text(tokenizer, [merged, *rest])
    return text


def gap_after(prompt: Prompt) -> str:
    """What a model writes between this prompt and its answer."""
    return " " if isinstance(prompt, str) and not prompt[-1:].isspace() else ""


class Codec:
    """A tokenizer, and the tokens with which its model ends an answer."""

    def __init__(self, tokenizer: Any, ends: Iterable[int]) -> None:
        self.tokenizer = tokenizer
        self.ends = frozenset(ends)
        self._encode = lru_cache(maxsize=4096)(self._encode_anew)  # a search repeats its texts

    def encode(self, text: str) -> tuple[int, ...]:
        return self._encode(text)

    def _encode_anew(self, text: str) -> tuple[int, ...]:
        return tuple(self.tokenizer.encode(text, add_special_tokens=False))

    def decode(self, tokens: Sequence[int]) -> str:
        """Unknown and control tokens stay visible, so that the checks can refuse the answer."""
        text: str = self.tokenizer.decode(tokens, clean_up_tokenization_spaces=False)
        return text

    def as_answer(self, text: str, prompt: Prompt, stop: Sequence[str]) -> tuple[int, ...]:
        """The tokens with which the model would give this text and then end."""
        text = text if text[:1].isspace() else gap_after(prompt) + text
        if isinstance(prompt, str) and stop:
            return self.encode(text + stop[0])
        return *self.encode(text), self.end(prompt, stop)

    def end(self, prompt: Prompt, stop: Sequence[str]) -> int:
        """The token with which the model would end its answer."""
        if isinstance(prompt, str) and stop:
            return self.encode(stop[0])[-1]
        end: int | None = self.tokenizer.eos_token_id
        return min(self.ends, default=0) if end is None else end
