"""Ways to pick an answer's next token."""

from collections.abc import Callable, Sequence

from torch import Tensor

from mutatis.guidance.evidence import Evidence
from mutatis.guidance.network import Guide
from mutatis.guidance.steering import Steering

# Called once for each token in turn: from all log-probabilities to the token and its own.
Chooser = Callable[[Tensor], tuple[int, float]]


def likeliest(logprobs: Tensor) -> tuple[int, float]:
    # numpy's argmax is vectorized, and ten times faster than torch's on a CPU.
    token = int((logprobs.numpy() if logprobs.is_cpu else logprobs).argmax())
    return token, logprobs[token].item()


class Guided:
    """The likeliest token once the guide has had its say."""

    def __init__(self, guide: Guide, evidence: Evidence) -> None:
        self._guide, self._evidence = guide, evidence
        self._steering: Steering | None = None

    def __call__(self, logprobs: Tensor) -> tuple[int, float]:
        self._steering = self._steering or Steering(self._guide, [self._evidence], logprobs.device)
        token, logprob = likeliest(self._steering.steer(logprobs[None])[0])
        self._steering.advance([0], [token])
        return token, logprob


class Forced:
    """The tokens of a known answer. It keeps what the model thought at each."""

    def __init__(self, tokens: Sequence[int]) -> None:
        self.tokens = list(tokens)
        self.opinions: list[Tensor] = []

    def __call__(self, logprobs: Tensor) -> tuple[int, float]:
        token = self.tokens[len(self.opinions)]
        self.opinions.append(logprobs.cpu())
        return token, logprobs[token].item()
