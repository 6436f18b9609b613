"""The neural estimator: a folder from `qe train`, or any cross-encoder with one output."""

from collections.abc import Callable, Sequence

from mutatis.backends import hardware, pretrained
from mutatis.errors import InputError
from mutatis.quality.cross_encoder import CrossEncoder
from mutatis.quality.estimator import Case
from mutatis.quality.scale import Scale
from mutatis.settings import Precision

REMEMBERED = 50_000


class NeuralEstimator:
    def __init__(self, model: str, precision: Precision = "auto") -> None:
        self._encoder = CrossEncoder(model, hardware.float_dtype(precision))
        if not self._encoder.trained:
            raise InputError(
                f"{model}: this is not a trained cross-encoder with one output; "
                "`mutatis qe train --base` makes one from it"
            )
        self._encoder.model.to(hardware.device())
        with pretrained.loading(model):
            self._scale = Scale.read(self._encoder.model.config)
        self._known: dict[tuple[str, str], float] = {}

    def predict(
        self,
        sources: Sequence[str],
        translations: Sequence[str],
        progress: Callable[[float], None] | None = None,
    ) -> list[float]:
        """Estimates on the scale of the labels that the model learned from."""
        outputs = self._encoder.outputs(list(zip(sources, translations, strict=True)), progress)
        return [self._scale.label(output) for output in outputs]

    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        """From 0 to 100, for each candidate of each case."""
        pairs = [[(case.source, each.text) for each in case.candidates] for case in cases]
        # Rounding differs from batch to batch, and a repeated answer must not count as better.
        known = {
            pair: self._known.pop(pair) for row in pairs for pair in row if pair in self._known
        }
        new = [pair for row in pairs for pair in row if pair not in known]
        known.update(zip(new, map(self._scale.score, self._encoder.outputs(new)), strict=True))
        self._known.update(known)
        if len(self._known) > 2 * REMEMBERED:
            self._known = dict(list(self._known.items())[-REMEMBERED:])
        return [[known[pair] for pair in row] for row in pairs]
