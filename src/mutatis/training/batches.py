"""Batches of similar length, in an order that a resumed run can find again."""

import random
from collections.abc import Callable, Iterator, Sequence
from itertools import count
from typing import NamedTuple

from mutatis.errors import InputError

POOL = 2048  # items sorted together: more means less padding, and a longer wait for the first step


class Sample(NamedTuple):
    """One encoded item."""

    inputs: dict[str, list[int]]  # the model's arguments
    label: float = 0.0

    @property
    def lengths(self) -> tuple[int, int]:
        return len(self.inputs["input_ids"]), len(self.inputs.get("labels", ()))


class Step(NamedTuple):
    """A batch and its place in the run."""

    samples: list[Sample]
    place: tuple[int, int]  # the pool, and how many of its batches are done after this one
    epochs: float  # passes over the data, after this batch


def by_length(samples: Sequence[Sample], tokens: int) -> list[list[int]]:
    """Indexes of the samples, in batches of at most `tokens` with padding, or of one sample."""

    def key(index: int) -> tuple[int, int]:
        prompt, answer = samples[index].lengths
        # Answers in bands a half wider each, and prompts back and forth within them, so that
        # neighbours are alike on both sides.
        band = (answer * answer).bit_length()
        return band, -prompt if band % 2 else prompt

    batches: list[list[int]] = []
    widest = (0, 0)
    for index in sorted(range(len(samples)), key=key):
        prompt, answer = samples[index].lengths
        widest = max(widest[0], prompt), max(widest[1], answer)
        if not batches or (len(batches[-1]) + 1) * sum(widest) > tokens:
            batches.append([])
            widest = prompt, answer
        batches[-1].append(index)
    return batches


def steps(
    worth: Sequence[float],
    encode: Callable[[Sequence[int], random.Random], list[Sample]],
    tokens: int,
    seed: int,
    place: tuple[int, int] = (0, 0),
) -> Iterator[Step]:
    """Endless batches from `place` on. Items are encoded a pool at a time, as they are needed."""
    size, pools = len(worth), -(-len(worth) // POOL)
    order: list[int] = []
    found = place > (0, 0)
    for pool in count(place[0]):
        epoch, part = divmod(pool, pools)
        if part == 0 or not order:
            order = _order(worth if epoch == 0 else [1.0] * size, f"{seed} epoch {epoch}")
        chance = random.Random(f"{seed} pool {pool}")
        samples = encode(order[part * size // pools : (part + 1) * size // pools], chance)
        found = found or bool(samples)
        if not found and pool >= pools - 1:
            raise InputError("nothing to train on: no pair is intact and fits the model's context")
        batches = by_length(samples, tokens)
        chance.shuffle(batches)
        for done, batch in enumerate(batches, 1):
            if (pool, done) > place:
                epochs = (pool + done / len(batches)) / pools
                yield Step([samples[index] for index in batch], (pool, done), epochs)


def _order(worth: Sequence[float], seed: str) -> list[int]:
    """A weighted draw without replacement: a run that ends early has seen the items worth most."""
    chance = random.Random(seed)
    return sorted(range(len(worth)), key=lambda index: chance.expovariate(worth[index]))
