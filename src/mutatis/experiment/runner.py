"""Runs what an experiment still lacks."""

import gc
import sys
import time
from collections.abc import Mapping, Sequence
from contextlib import closing
from pathlib import Path

from mutatis import build
from mutatis.backends.pretrained import is_encoder_decoder
from mutatis.errors import InputError
from mutatis.evaluation.comet import find_comet
from mutatis.evaluation.energy import grid_intensity
from mutatis.experiment.config import read_config
from mutatis.experiment.data import Data
from mutatis.experiment.job import Job
from mutatis.experiment.steps import Steps


class Experiment:
    def __init__(
        self,
        path: Path,
        output: Path,
        data: Path | None = None,
        trained: Mapping[str, Path] | None = None,
    ) -> None:
        self.config = config = read_config(path)
        self.output = output.resolve()
        self.grid = grid_intensity(config.country)
        self.comet = find_comet() if config.comet else None
        home = path.resolve().parent
        self.steps = Steps(
            config, home, (data or home).resolve(), self.output / "training", trained or {}
        )
        self.data = [Data(each, self.steps, config.seed, self.output) for each in config.data]
        self.jobs = [Job(s, each, config, self.steps) for each in self.data for s in config.systems]

    def run(self, only: Sequence[str] = (), minutes: float | None = None) -> None:
        """Starts nothing new after `minutes`. Timed runs come first: replays use their answers."""
        deadline = time.monotonic() + (float("inf") if minutes is None else 60 * minutes)
        for pattern in only:
            if not any(job.system.matches([pattern]) for job in self.jobs):
                raise InputError(f"--only: no system is called '{pattern}'")
        chosen = [job for job in self.jobs if not only or job.system.matches(list(only))]
        if minutes == 0:
            return
        for job in chosen:
            job.check()
        for name in dict.fromkeys(name for job in chosen for name in job.system.steps):
            if time.monotonic() < deadline:
                self.steps.ensure(name)
        by_model: dict[object, list[Job]] = {}
        for job in chosen:
            if all(map(self.steps.is_done, job.system.steps)) and not job.finished():
                by_model.setdefault(_model_of(job), []).append(job)
        for jobs in by_model.values():
            if time.monotonic() < deadline:
                self._run_with_one_model(sorted(jobs, key=lambda job: job.is_replay), deadline)
                gc.collect()  # two large models may not fit at once

    def _run_with_one_model(self, jobs: list[Job], deadline: float) -> None:
        with closing(build.load_backend(jobs[0].plain_settings)) as backend:
            for job in jobs:
                if time.monotonic() >= deadline:
                    return
                run = job.run(backend, self.output)
                outcome = f"{run.cost.seconds:.1f} s" if run.cost else "replayed"
                print(f"{job.data.name}: {job.system.name}: {outcome}", file=sys.stderr)


def _model_of(job: Job) -> object:
    """Jobs for which this is equal can share a back end."""
    settings = job.plain_settings
    key = settings.model, settings.api_base, settings.precision, settings.concurrency
    if not settings.is_local:
        return key
    # A model such as mBART is loaded for one language pair.
    return (key, settings.source, settings.target) if is_encoder_decoder(settings.model) else key
