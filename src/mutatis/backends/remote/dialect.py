"""The parameters that one server accepts, learnt from its refusals."""

from dataclasses import dataclass, replace
from typing import Any, Self

from mutatis.backends.limits import answer_limit, estimate_tokens
from mutatis.types import Request

REASONING_TOKENS = 4096
# Not in OpenAI's API. A penalty fights copying from the examples; thinking only costs.
EXTENSIONS = {
    "repeat_penalty": 1.0,  # llama.cpp
    "repetition_penalty": 1.0,  # vLLM
    "chat_template_kwargs": {"enable_thinking": False},
}
# In the order in which they are given up. The last gives way to max_completion_tokens.
OPTIONAL = (*EXTENSIONS, "logprobs", "stop", "temperature", "max_tokens")


@dataclass(frozen=True)
class Dialect:
    refused: frozenset[str] = frozenset()
    reasons: bool = False  # the model thinks first, and that counts against its limit

    @classmethod
    def of_openai(cls) -> Self:
        return cls(frozenset({*EXTENSIONS, "max_tokens"}))

    def limit(self, request: Request) -> int:
        return answer_limit(estimate_tokens(request.source)) + self.reasons * REASONING_TOKENS

    def parameters(self, request: Request) -> dict[str, Any]:
        parameters: dict[str, Any] = {**EXTENSIONS, "temperature": 0}
        if isinstance(request.prompt, str):
            parameters |= {"prompt": request.prompt, "logprobs": 1}
        else:
            messages = [message._asdict() for message in request.prompt]
            parameters |= {"messages": messages, "logprobs": True}
        if request.stop and not self.reasons:  # a stop string would end the thinking
            parameters["stop"] = request.stop[:4]
        # Ollama reads only the older name, and so does every route for raw completion.
        newer = "max_tokens" in self.refused and "messages" in parameters
        limit = {"max_completion_tokens" if newer else "max_tokens": self.limit(request)}
        return {name: v for name, v in parameters.items() if name not in self.refused} | limit

    def after_refusal(self, request: Request, message: str) -> Self | None:
        """What to try next, or None if no parameter can be at fault."""
        if "output limit" in message and not self.reasons:  # OpenAI, when thinking used it up
            return replace(self, reasons=True)
        sent = [name for name in OPTIONAL if name in self.parameters(request).keys() - self.refused]
        named = [name for name in sent if name in message]
        # Some servers refuse what they do not know without naming it.
        dropped = named[:1] or [name for name in sent if name in (*EXTENSIONS, "logprobs")]
        return replace(self, refused=self.refused.union(dropped)) if dropped else None

    def __or__(self, other: Self) -> Self:
        reasons = self.reasons or other.reasons
        return replace(self, refused=self.refused | other.refused, reasons=reasons)
