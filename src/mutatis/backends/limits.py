"""How long an answer may grow, and whether it fits."""

from mutatis.errors import ContextError


def answer_limit(source_tokens: int) -> int:
    """Tokens after which an answer counts as a loop. Some scripts take three times the source's."""
    return 3 * source_tokens + 24


def too_long(needed: int, context: int) -> ContextError:
    return ContextError(f"it needs about {needed} tokens, and the model's context is {context}")
