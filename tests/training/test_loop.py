import json
import random
from itertools import islice

import pytest
import torch
from hypothesis import given
from hypothesis import strategies as st

from mutatis.errors import InputError, ModelError
from mutatis.training import batches, budget
from mutatis.training.batches import Sample, by_length, steps
from mutatis.training.budget import Budget
from mutatis.training.folder import RunFolder
from mutatis.training.loop import train
from mutatis.training.recipe import Recipe


class Line:
    """Fits y = 3x. Each step takes a second of a clock of its own."""

    measure, learning_rate, batch_tokens, relative_rates = "fit", 0.1, 4, False

    def __init__(self, interrupt_at=None, scores=None):
        self.model = torch.nn.Linear(1, 1, bias=False)
        torch.nn.init.zeros_(self.model.weight)
        self.worth, self.now, self.scored = [1.0] * 100, 0, []
        self._interrupt_at, self._scores = interrupt_at, scores

    def encode(self, indexes, chance):
        return [Sample({"input_ids": [index]}, 3 * index / 100) for index in indexes]

    def loss(self, samples):
        self.now += 1
        if self.now == self._interrupt_at:
            raise KeyboardInterrupt
        x = torch.tensor([[sample.inputs["input_ids"][0] / 100] for sample in samples])
        return (self.model(x)[:, 0] - torch.tensor([s.label for s in samples])).square().mean()

    def score(self):
        self.scored.append(self.model.weight.item())
        return next(self._scores, 0.0) if self._scores else -abs(self.scored[-1] - 3)


@pytest.fixture
def clocked(monkeypatch):
    def use(task):
        monkeypatch.setattr(budget, "monotonic", lambda: task.now)
        return task

    return use


def test_the_schedule_ends_with_the_epochs(tmp_path, clocked):
    task = clocked(Line())
    outcome = train(task, Recipe(epochs=4), Budget(), tmp_path)
    assert (outcome.steps, outcome.samples, outcome.epochs_done) == (100, 400, 4)
    assert task.model.weight.item() == pytest.approx(3, abs=0.05)


def test_the_schedule_fits_what_is_left_of_the_minutes(tmp_path, clocked):
    task = clocked(Line())
    limit = Budget(minutes=2)
    task.now += 20  # loading
    outcome = train(task, Recipe(epochs=1000), limit, tmp_path, reserve=10)
    assert 88 <= outcome.steps <= 92
    assert task.model.weight.item() == pytest.approx(3, abs=0.05)


def test_minutes_used_up_by_loading_are_an_error(tmp_path, clocked):
    task = clocked(Line())
    limit = Budget(minutes=1)
    task.now += 61
    with pytest.raises(InputError, match="no time to train"):
        train(task, Recipe(), limit, tmp_path)


def test_the_best_checkpoint_wins_over_the_last(tmp_path, clocked):
    task = clocked(Line(scores=iter([0.0, 0.1, 0.9, 0.2])))
    outcome = train(task, Recipe(), Budget(), tmp_path)
    assert outcome.score == 0.9
    assert task.model.weight.item() == task.scored[2] != task.scored[-1]


@pytest.mark.parametrize("step", [2, 26, 60])
def test_a_resumed_run_ends_with_the_same_weights(tmp_path_factory, clocked, monkeypatch, step):
    monkeypatch.setattr(batches, "POOL", 40)
    whole = clocked(Line())
    expected = train(whole, Recipe(), Budget(), tmp_path_factory.mktemp("whole"))
    scratch = tmp_path_factory.mktemp("parts")
    with pytest.raises(KeyboardInterrupt):
        train(clocked(Line(interrupt_at=step)), Recipe(), Budget(), scratch)
    assert {file.suffix for file in scratch.iterdir()} == {".safetensors"}
    rest = clocked(Line())
    outcome = train(rest, Recipe(), Budget(), scratch)
    assert outcome.resumed and rest.now == expected.steps - step + 1
    assert rest.model.weight.item() == whole.model.weight.item()


def test_a_resumed_run_gets_only_the_rest_of_the_minutes(tmp_path, clocked):
    with pytest.raises(KeyboardInterrupt):
        train(clocked(Line(interrupt_at=40)), Recipe(epochs=1000), Budget(1), tmp_path)
    rest = clocked(Line())
    train(rest, Recipe(epochs=1000), Budget(1), tmp_path)
    assert 18 <= rest.now <= 22


def test_a_damaged_checkpoint_says_what_to_do(tmp_path):
    (tmp_path / "latest.safetensors").write_bytes(b"half a file")
    with pytest.raises(InputError, match=r"delete .* to start again"):
        train(Line(), Recipe(), Budget(), tmp_path)


def test_divergence_stops_the_run(tmp_path):
    with pytest.raises(ModelError, match="diverged"):
        train(Line(), Recipe(learning_rate=1e30), Budget(), tmp_path)


@given(st.lists(st.tuples(st.integers(1, 90), st.integers(0, 40))), st.integers(1, 400))
def test_batches_hold_each_sample_once_within_the_limit(lengths, tokens):
    samples = [Sample({"input_ids": [0] * a, "labels": [0] * b}) for a, b in lengths]
    found = by_length(samples, tokens)
    assert sorted(index for batch in found for index in batch) == list(range(len(samples)))
    for batch in found:
        width = sum(max(lengths[index][side] for index in batch) for side in (0, 1))
        assert len(batch) == 1 or len(batch) * width <= tokens


def test_items_worth_more_come_first_and_an_epoch_has_all(monkeypatch):
    monkeypatch.setattr(batches, "POOL", 10)
    worth = random.Random(0).sample([1.0, 0.01] * 50, 100)
    seen = [
        step.samples[0].inputs["input_ids"][0]
        for step in islice(steps(worth, Line().encode, 1, seed=0), 100)
    ]
    assert sorted(seen) == list(range(100))
    assert sum(worth[index] == 1 for index in seen[:50]) >= 45


def test_data_without_a_usable_item_is_an_error():
    with pytest.raises(InputError, match="nothing to train on"):
        next(steps([1.0] * 5000, lambda *_: [], 10, seed=0))


def finish(path, files, job="job"):
    folder = RunFolder(path, "finetune")
    with folder.claim(job):
        folder.publish(lambda staged: [(staged / name).write_text(job) for name in files])
    return folder


def test_a_folder_that_is_not_ours_is_refused(tmp_path):
    (tmp_path / "thesis.tex").write_text("mine")
    finish(tmp_path / "model", ["weights"])
    for path in tmp_path, tmp_path / "thesis.tex", tmp_path / "model":
        with pytest.raises(InputError, match="did not make it"):
            RunFolder(path, "qe train")


def test_a_new_model_replaces_only_the_old_model(tmp_path):
    finish(tmp_path, ["shard-1", "config"])
    (tmp_path / "notes.txt").write_text("mine")
    with pytest.raises(KeyboardInterrupt), RunFolder(tmp_path, "finetune").claim("second"):
        raise KeyboardInterrupt
    assert (tmp_path / "config").read_text() == "job"
    finish(tmp_path, ["weights", "config"], "third")
    names = {file.name for file in tmp_path.iterdir()}
    assert names == {"weights", "config", "notes.txt", "training.json"}


def test_only_the_same_job_resumes_and_its_cost_adds_up(tmp_path):
    first = RunFolder(tmp_path, "finetune")
    with pytest.raises(KeyboardInterrupt), first.claim("job"):
        (first.scratch / "latest.safetensors").touch()
        with pytest.raises(InputError, match="another run"):
            finish(tmp_path, [])
        raise KeyboardInterrupt
    with pytest.raises(InputError, match="interrupted run with other data"):
        finish(tmp_path, [], "other")
    finish(tmp_path, [])
    record = json.loads((tmp_path / "training.json").read_text())
    assert record["cost"]["seconds"] > first.cost.seconds
