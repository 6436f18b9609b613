"""The numbers that steer a training run."""

import math
from dataclasses import dataclass

from mutatis.errors import InputError


@dataclass(frozen=True, kw_only=True)
class Recipe:
    """How to train.

    Parameters
    ----------
    epochs
        Passes over the data, unless the time ends first.
    learning_rate
        The peak rate; it rises for a short while and then falls to zero. Default: by the model.
    batch_tokens
        Tokens in a batch, with padding. Default: by the kind of model.
    dropout
        Use the model's dropout. It helps over many epochs, and is slow on a CPU.
    seed
        Seed of every random draw.
    """

    epochs: float = 3
    learning_rate: float | None = None
    batch_tokens: int | None = None
    dropout: bool = False
    seed: int = 0

    def __post_init__(self) -> None:
        for name in ("epochs", "learning_rate", "batch_tokens"):
            value = getattr(self, name)
            if value is not None and not 0 < value < math.inf:
                raise InputError(f"--{name.replace('_', '-')} must be a number above 0")
