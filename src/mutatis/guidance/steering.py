"""The guide at work while answers are decoded."""

from collections.abc import Sequence

import torch
from torch import Tensor

from mutatis.guidance.evidence import Evidence
from mutatis.guidance.network import Guide, Trail


class Steering:
    """Follows a batch's hypotheses, and shifts the model's distribution for each."""

    def __init__(self, guide: Guide, evidence: Sequence[Evidence], device: torch.device) -> None:
        self._guide = guide.to(device)
        self._weights = guide.read(evidence, device)
        self._trail = Trail.start(evidence, device)
        self._segments = torch.arange(len(evidence), device=device)
        self._steps = 0

    def steer(self, logprobs: Tensor) -> Tensor:
        trail = self._trail
        tokens = trail.vocabulary.clamp(min=0)
        shift = self._guide(
            self._weights[self._segments],
            trail.slots,
            trail.signals(self._steps),
            logprobs.gather(1, tokens),
            logprobs.amax(1).exp(),
        )
        return logprobs.scatter_add_(1, tokens, shift * (trail.vocabulary >= 0)).log_softmax(1)

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        rows, written = torch.tensor([parents, tokens], device=self._segments.device)
        self._trail = self._trail[rows].after(written)
        self._segments = self._segments[rows]
        self._steps += 1
