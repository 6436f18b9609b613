"""Several packed engines on one model, each with its own cores and its own sessions."""

from collections import defaultdict
from collections.abc import Sequence
from threading import Event

from mutatis.backends import hardware
from mutatis.backends.causal.answer import Answer
from mutatis.backends.causal.packed import PackedEngine

ATTENTION_PARITY = 2000  # the prompt length at which attention costs as much as all else


class Team:
    def __init__(self, engines: Sequence[PackedEngine]) -> None:
        self.engines = engines
        self._homes: dict[int, PackedEngine] = {}  # where each session's prompts are stored

    def release(self, session: int) -> None:
        if home := self._homes.pop(session, None):
            home.release(session)

    def run(self, answers: Sequence[Answer]) -> None:
        abandoned, shares = Event(), self._shares(answers)
        hardware.side_by_side(
            lambda engine: engine.run(shares[engine], abandoned), list(shares), abandoned.set
        )

    def _shares(self, answers: Sequence[Answer]) -> dict[PackedEngine, list[Answer]]:
        """New sessions go, largest first, to the engine with the least work."""
        sessions = defaultdict(list)
        for answer in answers:
            sessions[answer.session].append(answer)
        shares: dict[PackedEngine, list[Answer]] = defaultdict(list)
        loads = dict.fromkeys(self.engines, 0.0)
        for number in sorted(sessions, key=lambda n: (n not in self._homes, -_cost(sessions[n]))):
            home = self._homes.setdefault(number, min(loads, key=loads.__getitem__))
            loads[home] += _cost(sessions[number])
            shares[home] += sessions[number]
        return shares


def _cost(answers: Sequence[Answer]) -> float:
    """The prompts of a session share most of the longest one."""
    longest = max(len(answer.prompt) for answer in answers)
    tokens = longest + sum(answer.limit for answer in answers) / 2
    return tokens * (ATTENTION_PARITY + longest)
