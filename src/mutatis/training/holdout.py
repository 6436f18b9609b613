"""Keeping some of the data apart, so that a score on it means something."""

import random
from collections.abc import Callable, Sequence
from typing import TypeVar

from mutatis.memory.duplicates import duplicate_key

Item = TypeVar("Item")
SHARE = 0.1


def hold_out(
    items: Sequence[Item], source: Callable[[Item], str], most: int
) -> tuple[list[Item], list[Item]]:
    """Items to train on, and up to `most` others. Those with one source stay on one side."""
    keys = [duplicate_key(source(item)) for item in items]
    count = min(most, max(2, round(SHARE * len(items))), len(items))
    apart = set(random.Random(0).sample(keys, count))
    kept = [item for item, key in zip(items, keys, strict=True) if key not in apart]
    held = [item for item, key in zip(items, keys, strict=True) if key in apart]
    return kept, sample(held, most)


def sample(items: Sequence[Item], most: int | None, seed: int = 0) -> list[Item]:
    """Up to `most` items, in their order."""
    if most is None or most >= len(items):
        return list(items)
    return [items[index] for index in sorted(random.Random(seed).sample(range(len(items)), most))]
