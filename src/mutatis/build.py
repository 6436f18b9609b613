"""From settings to loaded parts. Heavy libraries are imported only for the parts that need them."""

from dataclasses import replace
from importlib.util import find_spec
from pathlib import Path

from mutatis.checks import Checker
from mutatis.errors import InputError, MissingExtraError
from mutatis.formats.pairs import stated_languages
from mutatis.formats.text import read_lines
from mutatis.languages import normalize
from mutatis.prompts import Template, load_template
from mutatis.protocols import Backend
from mutatis.quality.estimator import Estimator
from mutatis.quality.indifferent import Indifferent
from mutatis.settings import Settings
from mutatis.types import ModelInfo


def with_languages(settings: Settings) -> tuple[Settings, str, str]:
    """The settings with both languages, taken from the memory where they are not given."""
    source, target = settings.source, settings.target
    if not (source or target) and settings.memory:
        source, target = stated_languages(Path(settings.memory[0]))
    if not (source and target):
        options = [name for name, code in (("--from", source), ("--to", target)) if not code]
        raise InputError(f"the languages are not stated: give {' and '.join(options)}")
    source, target = normalize(source), normalize(target)
    return replace(settings, source=source, target=target), source, target


def require_local(purpose: str) -> None:
    if not all(map(find_spec, ("torch", "transformers", "ctranslate2"))):
        raise MissingExtraError("local", purpose)


def load_backend(settings: Settings) -> Backend:
    if settings.api_base:
        from mutatis.backends.remote import RemoteBackend

        return RemoteBackend(settings.model, settings.api_base, settings.concurrency)
    if settings.is_pseudo:
        from mutatis.backends.pseudo import PseudoBackend

        return PseudoBackend()
    require_local("A model in this process (without --api-base)")
    from mutatis.backends.pretrained import is_encoder_decoder

    if is_encoder_decoder(settings.model):
        from mutatis.backends.seq2seq import Seq2SeqBackend

        return Seq2SeqBackend(settings.model, settings.precision, settings.source, settings.target)
    from mutatis.backends.causal import CausalBackend

    return CausalBackend(settings.model, settings.precision)


def load_estimator(settings: Settings, target: str) -> Estimator:
    if settings.references:
        from mutatis.quality.oracle import Oracle

        return Oracle(read_lines(Path(settings.references)), target)
    if settings.is_pseudo and settings.estimator is None:
        return Indifferent(50.0)
    from mutatis.quality.trees import TreeEstimator, holds_trees

    if settings.estimator is None:
        return TreeEstimator.general()
    if holds_trees(Path(settings.estimator)):
        return TreeEstimator.load(Path(settings.estimator))
    require_local("A neural estimator")
    from mutatis.quality.neural import NeuralEstimator

    return NeuralEstimator(settings.estimator, "auto")


def choose_template(settings: Settings, model: ModelInfo) -> Template:
    in_paper = settings.method == "tfidf" and model.template == "chat"
    as_tuned = model.tuned_examples is not None
    usual = "paper-chat" if in_paper and not as_tuned else model.template
    return load_template(settings.template or usual)


def load_checker(settings: Settings, source: str, target: str) -> Checker:
    if not settings.glossary:
        return Checker(source, target)
    from mutatis.formats.glossary import read_terms

    terms = [term for path in settings.glossary for term in read_terms(Path(path), source, target)]
    return Checker(source, target, terms)


def is_calibrated(estimator: Estimator, settings: Settings, model: ModelInfo) -> bool:
    """Whether `adapt` made this estimator for this very use. One made for another is refused."""
    made_for = getattr(estimator, "made_for", None)
    if made_for is None:
        return False
    made_for.require(settings, model)
    return settings.method == "auto"
