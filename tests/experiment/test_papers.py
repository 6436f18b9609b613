"""Training steps, and the shipped configurations on tiny models of the papers' architectures."""

import json
import shlex
from pathlib import Path

import pytest
import tiny_models

from mutatis.cli.main import create_app
from mutatis.experiment.config import read_config

CONFIGS = sorted((Path(__file__).parents[2] / "experiments").glob("*.toml"))
TUNED = """
first = 2

[[training]]
name = "tuned"
run = "finetune --memory {data}/memory --dev dev --from de --to en --model mbart --epochs 1"

[[system]]
name = "XGLM"
model = "xglm"
template = "paper-qe"
method = "oracle"
examples = 2

[[system]]
name = "mBART"
model = "{tuned}"
method = "zero-shot"
"""


@pytest.mark.parametrize("path", CONFIGS, ids=lambda path: path.stem)
def test_a_shipped_configuration_and_its_commands_are_valid(path):
    config = read_config(path)
    assert config.baseline in [system.name for system in config.systems]
    for step in config.training:
        words = [*shlex.split(step.run), "-o", "out"]
        command, *_ = create_app().parse_args(words, exit_on_error=False)
        assert command.__name__ in words[:2]


def test_one_command_tunes_mbart_and_searches_with_xglm(experiment, home):
    tiny_models.mbart50(home / "mbart")
    tiny_models.xglm(home / "xglm")
    first = experiment(TUNED)
    (folder,) = home.glob("out/training/tuned-*")
    seconds = json.loads((folder / "training.json").read_text())["cost"]["seconds"]
    assert first.rows["mBART"]["model"] == str(folder)
    assert int(first.rows["XGLM"]["calls"]) >= 4
    assert f" {seconds:.1f} |" in first.stdout.partition("## Training")[2]

    # A finished folder stands in for the step, and only changed weights are run again.
    tiny_models.xglm(home / "xglm", num_layers=1)
    second = experiment(TUNED, "--trained", f"tuned={folder.rename(home / 'kept')}")
    assert [line.split(": ")[1] for line in second.stderr.splitlines()[:-1]] == ["XGLM"]
    assert f" {seconds:.1f} |" in second.stdout.partition("## Training")[2]


def test_a_step_runs_after_those_it_needs_and_its_failure_is_named(experiment, model, home):
    steps = """
[[training]]
name = "labels"
run = "qe label dev --from de --to en --model pseudo --method zero-shot"

[[training]]
name = "estimator"
run = "qe train {labels} --epochs -1"

[[system]]
name = "Mode 1"
method = "qe-bm25"
estimator = "{estimator}"
"""
    result = experiment(steps)
    assert (result.returncode, model.loads) == (2, 0)
    assert "the training step 'estimator' ended with status 2" in result.stderr
    assert "| labels " in experiment(steps, "--minutes", "0").stdout
    (home / "dev.en").write_text((home / "dev.en").read_text().lower())
    assert "| labels " not in experiment(steps, "--minutes", "0").stdout
