"""How long an answer may grow, and whether it fits."""

from mutatis.errors import ContextError
from mutatis.types import Request

CHAT_MARKUP_TOKENS = 6


def answer_limit(source_tokens: int) -> int:
    """Tokens after which an answer counts as a loop. Some scripts take three times the source's."""
    return 3 * source_tokens + 24


def estimate_tokens(text: str) -> int:
    """A count for when the tokenizer is out of reach: about three bytes a token."""
    return -(-len(text.encode(errors="replace")) // 3)


def prompt_tokens(request: Request) -> int:
    if isinstance(request.prompt, str):
        return estimate_tokens(request.prompt)
    return sum(estimate_tokens(turn.content) + CHAT_MARKUP_TOKENS for turn in request.prompt)


def context_error(needed: int, context: int) -> ContextError:
    return ContextError(f"it needs about {needed} tokens, and the model's context is {context}")
