"""Beam search, with a hook for the guide. A beam of one is greedy decoding."""

from collections.abc import Sequence
from typing import Protocol

from torch import Tensor

from mutatis.backends.seq2seq.runner import Decoded

MARGIN = 4.0  # a hypothesis this far behind its segment's best, in log-probability, is dropped


class Stepper(Protocol):
    def logprobs(self) -> Tensor:
        """[hypothesis, token] for the next token."""

    def advance(self, parents: list[int], tokens: list[int]) -> None:
        """The new hypotheses: each is an old one and a further token."""


def beam_search(
    stepper: Stepper, limits: Sequence[int], beams: int, end: int
) -> list[list[Decoded]]:
    finished: list[list[Decoded]] = [[] for _ in limits]
    alive: list[tuple[int, list[int], float]] = [(row, [], 0.0) for row in range(len(limits))]
    while alive:
        values, choices = (part.tolist() for part in stepper.logprobs().topk(beams))
        options: dict[int, list[tuple[float, int, int]]] = {}
        for parent, (row, _, total) in enumerate(alive):
            for value, token in zip(values[parent], choices[parent], strict=True):
                options.setdefault(row, []).append((total + value, parent, token))
        parents, grown = [], []
        for row, found in options.items():
            found.sort(key=lambda option: -option[0])
            for total, parent, token in found[: beams - len(finished[row])]:
                if total < found[0][0] - MARGIN:
                    break
                tokens = alive[parent][1] + ([] if token == end else [token])
                if token == end or len(tokens) == limits[row]:
                    finished[row].append(Decoded(tokens, total / (len(tokens) + 1)))
                else:
                    parents.append(parent)
                    grown.append((row, tokens, total))
        if alive := grown:
            stepper.advance(parents, [tokens[-1] for _, tokens, _ in alive])
    return [sorted(answers, key=lambda answer: -answer.logprob) for answers in finished]
