"""Beam search, with a place for the guide. A beam of one is greedy decoding."""

from collections.abc import Sequence
from typing import NamedTuple

from mutatis.backends.seq2seq.runner import Decoded, Row
from mutatis.backends.seq2seq.stepper import DecoderStepper
from mutatis.guidance.steering import Steering

MARGIN = 4.0  # a hypothesis this far behind its row's best, in log-probability, is dropped


class _Hypothesis(NamedTuple):
    row: int
    tokens: list[int]
    total: float


def beam_search(
    stepper: DecoderStepper, steering: Steering | None, rows: Sequence[Row], end: int
) -> list[list[Decoded]]:
    finished: list[list[Decoded]] = [[] for _ in rows]
    alive = [_Hypothesis(row, [], 0.0) for row in range(len(rows))]
    widest = max(row.beams for row in rows)
    while True:
        logprobs = steering.steer(stepper.logprobs()) if steering else stepper.logprobs()
        values, choices = (table.tolist() for table in logprobs.topk(widest))
        options: dict[int, list[tuple[float, int, int]]] = {}
        for parent, (row, _, total) in enumerate(alive):
            for value, token in zip(values[parent], choices[parent], strict=True):
                options.setdefault(row, []).append((total + value, parent, token))
        parents, grown = [], []
        for row, found in options.items():
            found.sort(key=lambda option: -option[0])
            for total, parent, token in found[: rows[row].beams - len(finished[row])]:
                if total < found[0][0] - MARGIN:
                    break
                tokens = alive[parent].tokens + ([] if token == end else [token])
                if token == end or len(tokens) == rows[row].limit:
                    finished[row].append(Decoded(tokens, total / (len(tokens) + 1)))
                else:
                    parents.append(parent)
                    grown.append(_Hypothesis(row, tokens, total))
        if not grown:
            return [sorted(answers, key=lambda answer: -answer.logprob) for answers in finished]
        alive, written = grown, [hypothesis.tokens[-1] for hypothesis in grown]
        stepper.advance(parents, written)
        if steering:
            steering.advance(parents, written)
