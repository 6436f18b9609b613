"""The one training loop: it fits its schedule to the time, keeps the best weights, and resumes."""

import math
import random
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import Any, Protocol

import torch

from mutatis.errors import InputError, ModelError
from mutatis.progress import progress_bar
from mutatis.training import speed
from mutatis.training.batches import Sample, Step, steps
from mutatis.training.budget import Budget
from mutatis.training.checkpoint import Checkpoint, State
from mutatis.training.recipe import Recipe

WARM_UP = 0.06
SCORE_EVERY = 0.1  # of the schedule, at most
TRAINING_PER_SCORING = 15  # seconds of training that earn one of scoring
CHECKPOINT_SECONDS = 300
SAVING_BYTES_PER_SECOND = 150e6  # with the end of the process


class Task(Protocol):
    """A model and what it should learn."""

    model: Any
    worth: list[float]  # for each training item: the higher, the sooner it tends to come
    measure: str  # what `score` is called in messages
    learning_rate: float  # this and the next apply unless the recipe has its own
    batch_tokens: int
    relative_rates: bool  # the rate is a share of each weight's root mean square

    def encode(self, indexes: Sequence[int], chance: random.Random) -> list[Sample]: ...

    def loss(self, samples: Sequence[Sample]) -> torch.Tensor: ...

    def score(self) -> float:
        """On development data; higher is better."""


@dataclass(frozen=True)
class Outcome:
    """What a run did. Scores are on development data."""

    score_before: float
    score: float
    epochs_done: float
    steps: int
    samples: int
    tokens: int
    resumed: bool


def train(
    task: Task, recipe: Recipe, budget: Budget, scratch: Path, reserve: float = 0.0
) -> Outcome:
    """Train, and leave the best weights in the model `reserve` seconds before the time is up."""
    return _Run(task, recipe, budget, scratch).run(reserve)


def rate_factor(progress: float) -> float:
    return max(0.0, min(progress / WARM_UP, (1 - progress) / (1 - WARM_UP)))


def _size(weight: torch.Tensor) -> float:
    return weight.detach().square().mean().sqrt().item()


class _Run:
    def __init__(self, task: Task, recipe: Recipe, budget: Budget, scratch: Path) -> None:
        self.task, self.recipe, self.budget = task, recipe, budget
        self.weights = {name: p for name, p in task.model.named_parameters() if p.requires_grad}
        self.rate = recipe.learning_rate or task.learning_rate
        groups = [
            {"params": [weight], "scale": _size(weight) if task.relative_rates else 1.0}
            for weight in self.weights.values()
        ]
        self.optimizer = torch.optim.AdamW(groups, betas=(0.9, 0.99), fused=True)
        self.checkpoint = Checkpoint(scratch, self.weights, self.optimizer)
        self.state = State()

    def run(self, reserve: float) -> Outcome:
        resumed = self.checkpoint.resume()
        if resumed:
            self.state = resumed
            self.budget.charge(resumed.seconds)
            print(f"Resuming after step {resumed.steps:,}.", file=sys.stderr)
        else:
            self._score()
        state = self.state
        size = sum(weight.nbytes for weight in self.task.model.parameters())
        try:
            self._train(reserve + state.scoring_seconds + size / SAVING_BYTES_PER_SECOND)
        except KeyboardInterrupt:
            print("Saving a checkpoint; the same command resumes from it.", file=sys.stderr)
            self._save()
            raise
        if not state.steps:
            raise InputError(
                f"--minutes {self.budget.seconds / 60:g} leaves no time to train: loading and "
                f"scoring took {self.budget.spent:.0f} s, and the end takes about as long"
            )
        best = max(score for _, score in state.scores[1:])
        if best > state.scores[-1][1]:
            self.checkpoint.load_best()
        counts = state.epochs, state.steps, state.samples, state.tokens
        return Outcome(state.scores[0][1], best, *counts, resumed=resumed is not None)

    def _train(self, reserve: float) -> None:
        state, recipe, budget = self.state, self.recipe, self.budget
        first, started = state.progress, budget.spent
        seconds = budget.left - reserve
        scored = saved = started
        tokens = recipe.batch_tokens or self.task.batch_tokens
        batches = steps(self.task.worth, self.task.encode, tokens, recipe.seed, state.place)
        with progress_bar("Training, percent", 100) as advance:
            advance(100 * first)
            while state.progress < 1 and seconds > 0:
                step = next(batches)
                # Whichever ends first, the epochs or the time, sets the pace of the schedule.
                by_time = first + (1 - first) * (budget.spent - started) / seconds
                progress = min(1.0, max(by_time, step.epochs / recipe.epochs))
                advance(100 * (progress - state.progress))
                self._learn(step, progress)
                if (
                    state.scores[-1][0] + SCORE_EVERY <= progress <= 1 - SCORE_EVERY
                    and budget.spent - scored >= TRAINING_PER_SCORING * state.scoring_seconds
                ):
                    if self._score():
                        self.checkpoint.save_best()
                    scored = budget.spent
                if budget.spent - saved >= CHECKPOINT_SECONDS and progress <= 1 - SCORE_EVERY / 2:
                    self._save()
                    saved = budget.spent
        if state.steps:
            self._score()

    def _learn(self, step: Step, progress: float) -> None:
        state = self.state
        rate = self.rate * rate_factor((state.progress + progress) / 2)
        for group in self.optimizer.param_groups:
            group["lr"] = rate * group["scale"]
        torch.manual_seed(self.recipe.seed + state.steps)
        self.task.model.train(self.recipe.dropout)
        with speed.autocast():
            loss = self.task.loss(step.samples)
        torch.autograd.backward(loss)
        norm = torch.nn.utils.clip_grad_norm_(self.weights.values(), 1.0, foreach=True)
        if not math.isfinite(norm):
            raise ModelError(f"training diverged at step {state.steps + 1}; lower --learning-rate")
        self.optimizer.step()
        state.place, state.progress, state.epochs = step.place, progress, step.epochs
        state.steps += 1
        state.samples += len(step.samples)
        state.tokens += sum(sum(sample.lengths) for sample in step.samples)
        self.optimizer.zero_grad()

    def _score(self) -> bool:
        """Score the model, and say whether no trained checkpoint was better."""
        state, start = self.state, self.budget.spent
        self.task.model.eval()
        with torch.no_grad(), speed.autocast():
            score = self.task.score()
        state.scoring_seconds = self.budget.spent - start
        state.scores.append((state.progress, score))
        print(f"Step {state.steps:,}: {self.task.measure} {score:.3f}", file=sys.stderr)
        return all(score >= other for _, other in state.scores[1:])

    def _save(self) -> None:
        self.state.seconds = self.budget.spent
        self.checkpoint.save(self.state)
