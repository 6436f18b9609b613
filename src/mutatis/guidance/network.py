"""The guide: a pointer network of a few thousand weights, which knows no language or vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, fields
from typing import Self

import torch
from torch import Tensor, nn
from torch.nn.utils.rnn import pad_sequence

from mutatis.guidance.evidence import FEATURES, Evidence

CHANNELS = 4  # ways of weighing a place
SIGNALS = 5  # what a step knows of a place; see `Trail.signals`
DECAY = 0.7


@dataclass(frozen=True)
class Trail:
    """How the answer so far lies along each match. One row for each answer."""

    slots: Tensor  # [row, place]
    offsets: Tensor  # [row, place]
    vocabulary: Tensor  # [row, slot]
    run: Tensor  # [row, place]: tokens just before it that equal the answer's last ones
    nearness: Tensor  # [row, place]: the same, fading, which outlasts a changed word
    used: Tensor  # [row, slot]: times in the answer

    @classmethod
    def start(cls, evidence: Sequence[Evidence], device: torch.device) -> Self:
        def stacked(name: str, filler: int) -> Tensor:
            rows = [torch.from_numpy(getattr(row, name)) for row in evidence]
            return pad_sequence(rows, batch_first=True, padding_value=filler).to(device)

        offsets, vocabulary = stacked("offsets", -1), stacked("vocabulary", -1)
        first = (offsets == 0).float()
        return cls(stacked("slots", 0), offsets, vocabulary, first, first, 0.0 * vocabulary)

    def after(self, tokens: Tensor) -> "Trail":
        written = (self.vocabulary == tokens[:, None]).float()
        agrees, inside = written.gather(1, self.slots), self.offsets > 0
        run = ((self.run + 1) * agrees).roll(1, 1) * inside
        nearness = (DECAY * self.nearness + agrees).roll(1, 1) * inside
        return Trail(self.slots, self.offsets, self.vocabulary, run, nearness, self.used + written)

    def __getitem__(self, rows: Tensor) -> "Trail":
        return Trail(*(getattr(self, field.name)[rows] for field in fields(self)))

    def signals(self, step: int) -> Tensor:
        distance = (self.offsets - step).abs().float().log1p()
        ones = torch.ones_like(self.run)
        return torch.stack(
            [ones, self.run.clamp(max=1), self.run.log1p(), self.nearness, distance], 1
        )


class Guide(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Sequential(
            nn.Linear(FEATURES, 48), nn.ReLU(), nn.Linear(48, SIGNALS * CHANNELS)
        )
        self.tokens = nn.Sequential(nn.Linear(CHANNELS + 4, 24), nn.ReLU(), nn.Linear(24, 1))

    def read(self, evidence: Sequence[Evidence], device: torch.device) -> Tensor:
        """[segment, signal, channel, place]: the weight of each signal. It holds for all steps."""
        rows = [self.places(torch.from_numpy(row.features).to(device)) for row in evidence]
        weights = pad_sequence(rows, batch_first=True)
        for padded, row in zip(weights.unbind() if len(rows) > 1 else (), rows, strict=False):
            padded[len(row) :, :CHANNELS] = -50.0
        return weights.transpose(1, 2).unflatten(1, (SIGNALS, CHANNELS)).contiguous()

    def forward(
        self,
        weights: Tensor,
        signals: Tensor,
        slots: Tensor,
        used: Tensor,
        logprobs: Tensor,
        top: Tensor,
    ) -> Tensor:
        """[row, slot]: what to add to the model's `logprobs` of the matches' tokens."""
        scores = sum(weights[:, k] * signals[:, k, None] for k in range(SIGNALS))
        assert isinstance(scores, Tensor)  # [row, channel, place]
        mass = scores.new_zeros(len(scores), CHANNELS, used.shape[1])
        mass = mass.scatter_add(2, slots[:, None].expand_as(scores), scores.clamp(-30, 20).exp())
        model = [logprobs.clamp(min=-25) / 5, logprobs.exp(), top[:, None].expand_as(used)]
        seen = torch.stack([*model, used.clamp(max=3)], 1)
        inputs = torch.cat([(mass + 1e-3).log() / 3, seen], 1).transpose(1, 2)
        shift: Tensor = 3 * self.tokens(inputs).squeeze(2)
        return shift
