"""Which target words of a segment's matches translate words of the segment itself.

IBM Model 1 is fitted to the matches alone. They were retrieved for the segment's words, so they
hold the evidence that matters, and no table of the whole memory has to be built or kept current.
"""

from collections.abc import Hashable, Sequence
from dataclasses import dataclass

import numpy as np
from numpy.typing import NDArray
from threadpoolctl import ThreadpoolController

Floats = NDArray[np.float32]
Units = Sequence[Hashable]
ROUNDS = 3
SMOOTHING = 0.01


@dataclass(frozen=True)
class Alignment:
    columns: dict[Hashable, int]  # of the target units
    support: Floats  # [match, target unit]: the share of its links that go to the query's units
    lexicon: Floats  # [query unit, target unit]: probability of that translation
    dice: Floats  # [query unit, target unit]
    frequency: Floats  # [target unit]: share of the matches that hold it
    known: Floats  # [query unit]: matches that hold it
    recall: Floats  # [match]: share of the query's units in its source, rare ones counting more
    precision: Floats  # [match]: the same for its source's units in the query


# The products are small: threads would only spin, and take the cores from the model.
@ThreadpoolController().wrap(limits=1, user_api="blas")  # type: ignore[untyped-decorator]
def align(query: Units, sources: Sequence[Units], targets: Sequence[Units]) -> Alignment:
    rows, in_source = _incidence(sources, query)
    columns, in_target = _incidence(targets, ())
    asked = len(set(query))  # the query's units have the first numbers
    source_counts, target_counts = in_source.sum(0), in_target.sum(0)
    shared = in_source.T @ in_target
    dice = 2 * shared / (source_counts[:, None] + target_counts + 1)
    prior = dice * dice
    for unit in rows.keys() & columns.keys():  # names and numbers stand for themselves
        prior[rows[unit], columns[unit]] += 1
    unlinked = SMOOTHING * target_counts / max(1, len(targets))
    lexicon = prior / (prior.sum(1, keepdims=True) + SMOOTHING)
    for _ in range(ROUNDS):
        lexicon *= in_source.T @ (in_target / (in_source @ lexicon + unlinked))
        lexicon /= lexicon.sum(1, keepdims=True) + SMOOTHING
    weighted = in_source / np.sqrt(source_counts + 1)
    overlap = weighted[:, :asked].sum(1)
    return Alignment(
        columns,
        support=in_source[:, :asked] @ lexicon[:asked] / (in_source @ lexicon + unlinked),
        lexicon=lexicon[:asked],
        dice=dice[:asked],
        frequency=target_counts / max(1, len(targets)),
        known=source_counts[:asked],
        recall=overlap / ((1 / np.sqrt(source_counts[:asked] + 1)).sum() + SMOOTHING),
        precision=overlap / (weighted.sum(1) + SMOOTHING),
    )


def _incidence(texts: Sequence[Units], first: Units) -> tuple[dict[Hashable, int], Floats]:
    numbers = {unit: number for number, unit in enumerate(dict.fromkeys(first))}
    places = [numbers.setdefault(unit, len(numbers)) for text in texts for unit in text]
    table = np.zeros((len(texts), len(numbers)), np.float32)
    table[np.repeat(np.arange(len(texts)), [len(text) for text in texts]), places] = 1
    return numbers, table
