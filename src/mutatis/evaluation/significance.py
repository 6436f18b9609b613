"""Whether two systems differ by more than chance."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from mutatis.evaluation.metrics import CorpusScores, bleu_from_counts, chrf_from_counts

RESAMPLES = 1000
SEED = 12345  # sacreBLEU's, so that the draws are the same


class PValues(NamedTuple):
    bleu: float
    chrf: float


class LengthTest(NamedTuple):
    distance: float  # the largest gap between the two cumulative distributions, 0 to 1
    p: float


class Resampled(NamedTuple):
    """A system's scores on each resampled test set. One seed gives every system the same sets."""

    scores: CorpusScores
    bleus: np.ndarray
    chrfs: np.ndarray

    @property
    def bleu_interval(self) -> tuple[float, float]:
        """The 95% confidence interval."""
        low, high = np.percentile(self.bleus, [2.5, 97.5])
        return float(low), float(high)

    def against(self, baseline: "Resampled") -> PValues:
        return PValues(
            _share_as_large(self.bleus - baseline.bleus, self.scores.bleu - baseline.scores.bleu),
            _share_as_large(self.chrfs - baseline.chrfs, self.scores.chrf - baseline.scores.chrf),
        )


def resample(scores: CorpusScores, resamples: int = RESAMPLES, seed: int = SEED) -> Resampled:
    # Floats are exact for counts, and multiplied far faster than integers.
    counts = np.hstack([scores.bleu_counts, scores.chrf_counts]).astype(np.float64)
    size, random = len(counts), np.random.default_rng(seed)
    draws = (
        np.bincount(random.integers(size, size=size), minlength=size) for _ in range(resamples)
    )
    sums = np.array([draw @ counts for draw in draws]).astype(np.int64).tolist()
    split = scores.bleu_counts.shape[1]
    bleus = np.array([bleu_from_counts(row[:split]) for row in sums])
    return Resampled(scores, bleus, np.array([chrf_from_counts(row[split:]) for row in sums]))


def paired_bootstrap(
    baseline: CorpusScores, system: CorpusScores, resamples: int = RESAMPLES, seed: int = SEED
) -> PValues:
    """The test of `sacrebleu --paired-bs`, except that equal scores get 1 and not 0.001."""
    return resample(system, resamples, seed).against(resample(baseline, resamples, seed))


def _share_as_large(resampled: np.ndarray, observed: float) -> float:
    if observed == 0:
        return 1.0
    by_chance = np.abs(resampled) - np.abs(resampled).mean()
    return (int((by_chance > abs(observed)).sum()) + 1) / (len(resampled) + 1)


def paired_t_test(baseline: Sequence[float], system: Sequence[float]) -> float:
    """The two-sided p-value for two systems' scores on the same segments."""
    from scipy.special import stdtr  # scipy.stats takes several times as long to import

    gains = np.subtract(system, baseline)
    if len(gains) < 2 or not gains.any():
        return 1.0
    error = gains.std(ddof=1) / np.sqrt(len(gains))
    return float(2 * stdtr(len(gains) - 1, -abs(gains.mean()) / error)) if error else 0.0


def length_test(scores: CorpusScores) -> LengthTest:
    """The Kolmogorov-Smirnov test of the hypotheses' lengths against the references', in tokens."""
    from scipy.stats import ks_2samp

    result = ks_2samp(scores.bleu_counts[:, 0], scores.bleu_counts[:, 1])
    return LengthTest(float(result.statistic), float(result.pvalue))
