"""`qe train`: MonoTransQuest, a cross-encoder fitted to quality labels by mean squared error."""

import random
from collections.abc import Sequence
from dataclasses import asdict
from pathlib import Path
from typing import Any

import torch

from mutatis.backends import hardware, pretrained
from mutatis.errors import InputError
from mutatis.quality.cross_encoder import CrossEncoder
from mutatis.quality.scale import Scale
from mutatis.training import speed
from mutatis.training.batches import Sample
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder
from mutatis.training.holdout import hold_out, sample
from mutatis.training.labels import Labelled, correlations
from mutatis.training.loop import Outcome, train
from mutatis.training.recipe import Recipe

DEV_ROWS = 1000


def train_estimator(
    rows: Sequence[Labelled],
    dev: Sequence[Labelled],
    base: str,
    folder: RunFolder,
    recipe: Recipe,
    budget: Budget,
    freeze: float | None = None,
) -> Outcome:
    """Without development rows, some sources are kept apart from the training rows."""
    speed.keep_few_kernels()
    if freeze is None:
        freeze = 0.5 if hardware.device() == "cpu" else 0.0
    if not 0 <= freeze < 1:
        raise InputError(f"--freeze must be at least 0 and below 1, not {freeze:g}")
    job = [rows, dev, base, asdict(recipe), freeze]
    if not dev:
        rows, dev = hold_out(rows, lambda row: row.source, DEV_ROWS)
    for name, part in ("training", rows), ("development", dev):
        if len({row.label for row in part}) < 2:
            raise InputError(f"the {len(part)} {name} rows do not have two different labels")
    pretrained.load_config(base)  # a mistyped name should leave no folder behind
    with folder.claim(job):
        dev = sample(dev, folder.settled("dev_rows", budget.affords(50, 100, len(dev))))
        torch.manual_seed(recipe.seed)  # for a new output layer
        task = EstimatorTask(base, rows, dev, freeze)
        outcome = train(task, recipe, budget, folder.scratch)
        folder.publish(task.save)
        folder.record({"base": base, **asdict(recipe), "dev_rows": len(dev), **asdict(outcome)})
    return outcome


class EstimatorTask:
    measure = "Pearson"
    relative_rates = False

    def __init__(
        self, base: str, rows: Sequence[Labelled], dev: Sequence[Labelled], freeze: float
    ) -> None:
        self._encoder = CrossEncoder(base, torch.float32)
        self._rows, self._dev = rows, dev
        self._scale = Scale.of([row.label for row in rows])
        self.model = self._encoder.model
        self.worth = [1.0] * len(rows)
        # TransQuest's rate for the large model; smaller ones learn sooner with a higher one.
        self.learning_rate = 4e-5 if self.model.config.hidden_size < 1024 else 1e-5
        self.batch_tokens = 1024 if len(rows) >= 5000 else 512  # few rows need more steps
        speed.prepare(self.model)
        if freeze:
            _freeze_bottom(self.model, freeze)

    def encode(self, indexes: Sequence[int], chance: random.Random) -> list[Sample]:
        rows = [self._rows[index] for index in indexes]
        return [
            Sample(piece, self._scale.standardize(rows[index].label))
            for index, piece in self._encoder.encode([row[:2] for row in rows])
        ]

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor:
        outputs = self._encoder.forward([each.inputs for each in samples])
        labels = outputs.new_tensor([each.label for each in samples])
        return torch.nn.functional.mse_loss(outputs, labels)

    def score(self) -> float:
        outputs = self._encoder.outputs([row[:2] for row in self._dev])
        return correlations(outputs, [row.label for row in self._dev]).get("pearson", 0.0)

    def save(self, folder: Path) -> None:
        self._scale.write(self.model.config)
        self.model.save_pretrained(folder)
        self._encoder.tokenizer.save_pretrained(folder)


def _freeze_bottom(model: Any, share: float) -> None:
    """The backward pass costs twice the forward pass, and stops at the first trained layer."""
    depth = model.config.num_hidden_layers
    for name, module in model.base_model.named_modules():
        if name.endswith("embeddings"):
            module.requires_grad_(False)
        elif isinstance(module, torch.nn.ModuleList) and len(module) == depth:
            module[: int(share * depth)].requires_grad_(False)
