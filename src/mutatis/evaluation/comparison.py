"""A system's scores, and the tests of one system against another."""

from dataclasses import dataclass
from functools import cached_property
from statistics import fmean

from mutatis.evaluation.metrics import CorpusScores
from mutatis.evaluation.significance import Resampled, paired_t_test, resample


@dataclass(frozen=True)
class Scored:
    corpus: CorpusScores
    comets: list[float] | None = None  # for each segment

    @cached_property
    def by_segment(self) -> dict[str, list[float]]:
        scores = {"bleu": self.corpus.sentence_bleus(), "chrf": self.corpus.sentence_chrfs()}
        return scores | ({"comet": self.comets} if self.comets else {})

    @cached_property
    def resampled(self) -> Resampled:
        return resample(self.corpus)

    @property
    def totals(self) -> dict[str, float]:
        totals = {"bleu": self.corpus.bleu, "chrf": self.corpus.chrf}
        return totals | ({"comet": fmean(self.comets)} if self.comets else {})


def p_values(baseline: Scored, system: Scored) -> dict[str, float]:
    """Keys such as `bleu_bootstrap_p` (corpus scores) and `bleu_t_test_p` (segments' scores)."""
    bootstrap = system.resampled.against(baseline.resampled)._asdict()
    return {f"{metric}_bootstrap_p": p for metric, p in bootstrap.items()} | {
        f"{metric}_t_test_p": paired_t_test(baseline.by_segment[metric], scores)
        for metric, scores in system.by_segment.items()
        if metric in baseline.by_segment
    }
