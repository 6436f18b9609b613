"""The finished runs, scored and tested against each other."""

from dataclasses import dataclass, field

from mutatis.errors import ModelError
from mutatis.evaluation.comet import NOT_INSTALLED, Triple, comet_scores
from mutatis.evaluation.comparison import Scored, p_values
from mutatis.evaluation.metrics import corpus_scores
from mutatis.evaluation.significance import paired_t_test
from mutatis.experiment.config import System
from mutatis.experiment.data import Data
from mutatis.experiment.job import Job
from mutatis.experiment.records import CometRecord, Run, digest, stamp
from mutatis.experiment.runner import Experiment

ALPHA = 0.05


@dataclass
class Result:
    system: System
    data: Data
    run: Run
    scored: Scored
    is_baseline: bool = False
    p_values: dict[str, float] = field(default_factory=dict)  # against the baseline
    best_in: set[str] = field(default_factory=set)  # metrics where no system is clearly better


@dataclass(frozen=True)
class Results:
    experiment: Experiment
    rows: list[Result]
    comet_note: str
    comet_failed: bool = False

    def of(self, data: Data) -> list[Result]:
        return [row for row in self.rows if row.data is data]

    def find(self, data: Data, name: str) -> Result | None:
        return next((row for row in self.of(data) if row.system.name == name), None)

    @property
    def metrics(self) -> list[str]:
        return ["bleu", "chrf", *(["comet"] if self.experiment.config.comet else [])]

    def swept(self, data: Data, option: str) -> dict[str, dict[int, Result]]:
        """The systems that list several values of an option, with the result for each value."""
        groups: dict[str, dict[int, Result]] = {}
        for row in self.of(data):
            if option in row.system.swept:
                group = groups.setdefault(row.system.name_without(option), {})
                group[row.system.swept[option]] = row
        return groups


def collect(experiment: Experiment) -> Results:
    runs = [(job, run) for job in experiment.jobs if (run := job.finished())]
    model, failed = experiment.config.comet, False
    comets: list[list[float] | None] = [None] * len(runs)
    note = "" if model is None else f"COMET: {model}." if experiment.comet else NOT_INSTALLED
    if model and experiment.comet:
        try:
            comets = _comets(experiment, experiment.comet, model, runs)
        except ModelError as error:
            note, failed = str(error), True
    rows = [
        Result(
            job.system,
            job.data,
            run,
            Scored(corpus_scores(run.texts, job.data.references, job.data.target), scores),
        )
        for (job, run), scores in zip(runs, comets, strict=True)
    ]
    results = Results(experiment, rows, note, failed)
    for data in experiment.data:
        _test_against_baseline(results.of(data), experiment.config.baseline)
        _mark_best([row for row in results.of(data) if row.system.method != "oracle"])
    return results


def _test_against_baseline(rows: list[Result], name: str | None) -> None:
    if baseline := next((row for row in rows if name and row.system.matches([name])), None):
        baseline.is_baseline = True
        for row in rows:
            row.p_values = {} if row is baseline else p_values(baseline.scored, row.scored)


def _mark_best(rows: list[Result]) -> None:
    """The first paper's bold: the highest score, and those that a t-test cannot tell from it."""
    for metric in rows[0].scored.totals if rows else ():
        totals = [row.scored.totals[metric] for row in rows]
        best = rows[totals.index(max(totals))].scored.by_segment[metric]
        for row in rows:
            if paired_t_test(best, row.scored.by_segment[metric]) >= ALPHA:
                row.best_in.add(metric)


def _comets(
    experiment: Experiment, program: str, model: str, runs: list[tuple[Job, Run]]
) -> list[list[float] | None]:
    """COMET is slow to start, so one call scores every run that has no scores yet."""
    if model.endswith(".ckpt"):
        model = str(experiment.steps.path(model))
    identity = stamp(experiment.steps.path(model)) if model.endswith(".ckpt") else model
    paths = [job.path.with_suffix(".comet.json") for job, _ in runs]
    missing: list[tuple[int, str, list[Triple]]] = []
    scores: list[list[float] | None] = []
    for index, (job, run) in enumerate(runs):
        triples = list(map(Triple, job.data.sources, run.texts, job.data.references))
        record, fingerprint = CometRecord.read(paths[index]), digest(identity, triples)
        scores.append(record.scores if record and record.fingerprint == fingerprint else None)
        if scores[-1] is None:
            missing.append((index, fingerprint, triples))
    if missing:
        fresh = iter(comet_scores(program, model, [t for *_, triples in missing for t in triples]))
        for index, fingerprint, triples in missing:
            record = CometRecord(fingerprint=fingerprint, scores=[next(fresh) for _ in triples])
            record.write(paths[index])
            scores[index] = record.scores
    return scores
