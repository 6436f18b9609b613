from dataclasses import replace

import pytest
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import ContextError, RequestError
from mutatis.search.policy import together
from mutatis.search.prefix import prefix_search, replay
from mutatis.types import Candidate, Finding, Match

BROKEN = (Finding("placeholders", "%s is missing", hard=True),)


class Table:
    """A bench that gives step k the k-th score. None stands for a broken candidate."""

    source = "Quelle"

    def __init__(self, scores, fitting=99, failing=None):
        self.scores, self.fitting, self.failing = scores, fitting, failing
        self.matches = [Match(f"s{i}", f"t{i}", 0.0) for i in range(len(scores))]
        self.rounds = []

    def generate(self, asks):
        self.rounds.append([ask.examples for ask in asks])
        return [self._answer(ask) for ask in asks]
        yield

    def _answer(self, ask):
        step = len(ask.examples)
        if step > self.fitting:
            return ContextError("too long")
        if step == self.failing:
            return RequestError("the server failed")
        findings = BROKEN if step and self.scores[step - 1] is None else ()
        return [Candidate(f"text {step}", ask.origin, ask.examples, findings=findings)]

    def score(self, groups):
        assert all(len(group) == 1 for group in groups)
        values = [0.0, *self.scores]
        return [[replace(c, score=values[len(c.examples)]) for c in group] for group in groups]
        yield


def finish(task):
    with pytest.raises(StopIteration) as stopped:
        next(task)
    return stopped.value.value


def search(table, patience, look_ahead=False):
    return finish(prefix_search(table, table.matches, patience, look_ahead))


def algorithm_1(scores, patience, fitting):
    """The paper's loop, written out: the winning number of examples, and the steps taken."""
    temp, best, waited = [], None, 0
    for count in range(1, min(len(scores), fitting) + 1):
        score = scores[count - 1]
        temp.append((count, score))
        temp.sort(key=lambda step: step[1], reverse=True)
        if best is None or temp[0][1] > best:
            best, waited = temp[0][1], 0
        else:
            waited += 1
        if waited == patience or best >= 100:
            break
    return temp[0][0], len(temp)


SCORES = st.lists(st.sampled_from([-3, 0, 10, 20, 30, 40, 50, 60, 100]), min_size=1, max_size=16)


@given(SCORES, st.sampled_from([1, 3, 8, 16]), st.integers(1, 20), st.booleans())
def test_search_equals_the_papers_loop(scores, patience, fitting, look_ahead):
    table = Table(scores, fitting)
    outcome = search(table, patience, look_ahead)
    count, steps = algorithm_1(scores, patience, fitting)
    assert outcome.best.examples == tuple(table.matches[:count])
    assert len(outcome.candidates) == steps
    assert replay(scores[:fitting], patience) == count - 1


@given(SCORES.filter(lambda scores: 100 not in scores), st.sampled_from([1, 3, 8, 16]))
def test_looking_ahead_asks_for_no_needless_step(scores, patience):
    table = Table(scores)
    outcome = search(table, patience, look_ahead=True)
    assert sum(map(len, table.rounds)) == len(outcome.candidates)


@pytest.mark.parametrize(
    ("scores", "fitting", "stop", "text"),
    [
        ([10, 5, 20, 5, 5, 90], 99, "patience", "text 3"),
        ([10, 100, 20], 99, "perfect", "text 2"),
        ([10, 20, 20], 99, "examples", "text 2"),
        ([10, 20, 30], 2, "context", "text 2"),
        ([10, 20], 0, "context", "text 0"),
        ([None, -5], 99, "examples", "text 2"),
        ([], 99, "examples", "text 0"),
    ],
)
def test_reasons_to_stop(scores, fitting, stop, text):
    outcome = search(Table(scores, fitting), patience=2)
    assert (outcome.stop, outcome.best.text) == (stop, text)


def test_a_broken_candidate_never_wins():
    assert search(Table([None, None]), patience=3).best is None


def test_a_failed_step_fails_the_search():
    table = Table([10, 20, 30], failing=2)
    with pytest.raises(RequestError):
        next(prefix_search(table, table.matches, 3, True))


@given(st.lists(st.lists(st.lists(st.integers(), max_size=3), max_size=3), max_size=4))
def test_tasks_together_get_their_own_answers(plans):
    def task(plan):
        answers = []
        for needs in plan:
            answers.append((yield needs))
        return answers

    joint, answers = together([task(plan) for plan in plans]), None
    with pytest.raises(StopIteration) as stopped:
        while True:
            answers = [-need for need in joint.send(answers)]
    assert stopped.value.value == [[[-n for n in needs] for needs in plan] for plan in plans]
