"""The guide: a pointer network of a few thousand weights, which knows no language or vocabulary."""

from collections.abc import Sequence
from dataclasses import dataclass, replace
from functools import lru_cache
from pathlib import Path
from typing import NamedTuple, Self

import numpy as np
import torch
from safetensors import SafetensorError, safe_open
from safetensors.torch import save
from torch import Tensor, nn

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.guidance.evidence import FEATURES, Evidence
from mutatis.guidance.files import FORMAT
from mutatis.types import GuideFile

CHANNELS = 4  # ways of weighing a place
PLACE_SIGNALS = 5
TOKEN_SIGNALS = 8
DECAY = 0.7


class Signals(NamedTuple):
    """What a step knows, apart from the model's opinion."""

    places: Tensor  # [row, signal, place]
    tokens: Tensor  # [row, signal, slot]


def stacked(arrays: Sequence[np.ndarray], filler: int, device: torch.device) -> Tensor:
    shape = np.max([array.shape for array in arrays], axis=0)
    table = np.full((len(arrays), *shape), filler, arrays[0].dtype)
    for row, array in zip(table, arrays, strict=True):
        row[tuple(map(slice, array.shape))] = array
    return torch.from_numpy(table).to(device)


@dataclass(frozen=True)
class Trail:
    """How the answer so far lies along the matches and the source. One row for each answer."""

    slots: Tensor  # [row, place]
    offsets: Tensor  # [row, place]
    vocabulary: Tensor  # [row, slot]
    links: Tensor  # [row, word, slot]
    run: Tensor  # [row, place]: tokens just before it that equal the answer's last ones
    nearness: Tensor  # [row, place]: the same, fading, which outlasts a changed word
    used: Tensor  # [row, slot]: times in the answer
    owed: Tensor  # [row, word]: how far it still lacks its translation
    focus: Tensor  # [row, word]: how lately it was translated

    @classmethod
    def start(cls, evidence: Sequence[Evidence], device: torch.device) -> Self:
        offsets = stacked([row.offsets for row in evidence], -1, device)
        vocabulary = stacked([row.vocabulary for row in evidence], -1, device)
        slots = stacked([row.slots for row in evidence], 0, device)
        links = stacked([row.links for row in evidence], 0, device)
        first, owed = (offsets == 0).float(), links.amax(2)
        unused = torch.zeros_like(links[:, 0])
        return cls(slots, offsets, vocabulary, links, first, first, unused, owed, 0 * owed)

    def after(self, tokens: Tensor) -> Self:
        written = (self.vocabulary == tokens[:, None]).float()
        agrees, inside = written.gather(1, self.slots), self.offsets > 0
        linked = (self.links @ written[:, :, None])[:, :, 0]
        paid = torch.minimum(linked, self.owed)
        # A word that stands twice in the source is paid for one place at a time.
        paid = paid * ((paid.cumsum(1) - paid) < paid.amax(1, keepdim=True))
        return replace(
            self,
            run=((self.run + 1) * agrees).roll(1, 1) * inside,
            nearness=(DECAY * self.nearness + agrees).roll(1, 1) * inside,
            used=self.used + written,
            owed=self.owed - paid,
            focus=DECAY * self.focus + paid,
        )

    def __getitem__(self, rows: Tensor) -> Self:
        return type(self)(*(table[rows] for table in vars(self).values()))

    def signals(self, step: int) -> Signals:
        distance = (self.offsets - step).abs().float().log1p()
        ones = torch.ones_like(self.run)
        places = [ones, self.run.clamp(max=1), self.run.log1p(), self.nearness, distance]
        whole = self.links.amax(2)
        due = self.owed / (whole + 0.01)
        next_due = due * (self.owed - self.owed.cumsum(1)).mul(2).exp()
        beside = nn.functional.pad(self.focus, (2, 1))
        near = due * (beside[:, :-3] / 2 + beside[:, 1:-2] + beside[:, 3:] / 2)
        asked = torch.stack([due, 1 - due, next_due, near], 1) @ self.links
        debt = self.owed.sum(1)
        overall = [debt.log1p(), debt / (whole.sum(1) + 0.1), self.owed.amax(1)]
        spread = [value[:, None].expand_as(self.used) for value in overall]
        tokens = torch.cat(
            [(asked + 1e-4).sqrt(), torch.stack([*spread, self.used.clamp(max=3)], 1)], 1
        )
        return Signals(torch.stack(places, 1), tokens)


class Guide(nn.Module):
    def __init__(self) -> None:
        super().__init__()
        self.places = nn.Sequential(
            nn.Linear(FEATURES, 48), nn.ReLU(), nn.Linear(48, PLACE_SIGNALS * CHANNELS)
        )
        self.tokens = nn.Sequential(
            nn.Linear(CHANNELS + TOKEN_SIGNALS + 3, 32), nn.ReLU(), nn.Linear(32, 1)
        )

    def read(self, evidence: Sequence[Evidence], device: torch.device) -> Tensor:
        """[segment, signal, channel, place]: the weight of each signal, the same at all steps."""
        weights = self.places(stacked([row.features for row in evidence], 0, device))
        weights = weights.transpose(1, 2).unflatten(1, (PLACE_SIGNALS, CHANNELS))
        padding = stacked([row.offsets for row in evidence], -1, device) < 0
        silenced: Tensor = weights.masked_fill(padding[:, None, None], -50.0).contiguous()
        return silenced

    def forward(
        self, weights: Tensor, slots: Tensor, signals: Signals, logprobs: Tensor, top: Tensor
    ) -> Tensor:
        """[row, slot]: what to add to the model's `logprobs` of the matches' tokens.

        `top` is the model's highest probability of any token.
        """
        scores = (weights * signals.places[:, :, None]).sum(1)  # [row, channel, place]
        mass = scores.new_zeros(len(scores), CHANNELS, logprobs.shape[1])
        mass = mass.scatter_add(2, slots[:, None].expand_as(scores), scores.clamp(-30, 20).exp())
        model = [logprobs.clamp(min=-25) / 5, logprobs.exp(), top[:, None].expand_as(logprobs)]
        inputs = torch.cat([(mass + 1e-3).log() / 3, signals.tokens, torch.stack(model, 1)], 1)
        shift: Tensor = 3 * self.tokens(inputs.transpose(1, 2)).squeeze(2)
        return shift


@lru_cache(maxsize=4)
@torch.inference_mode(False)  # whoever loads it first, adapt must be able to train it
def load_guide(file: GuideFile) -> Guide:
    guide = Guide()
    try:
        with safe_open(file.path, "pt") as stored:
            if (stored.metadata() or {}).get("mutatis") != FORMAT:
                raise InputError(f"{file.path}: this version of mutatis cannot read this guide")
            names = stored.keys()
            guide.load_state_dict({name: stored.get_tensor(name) for name in names})
    except (SafetensorError, RuntimeError) as error:
        raise InputError(f"{file.path}: damaged; run mutatis adapt again") from error
    return guide


def save_guide(guide: Guide, path: Path) -> None:
    write_atomically(path, save(guide.state_dict(), {"mutatis": FORMAT}))
