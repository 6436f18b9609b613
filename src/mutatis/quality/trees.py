"""The feature estimator: one set of boosted trees ranks candidates, another rates the winner."""

import hashlib
import json
from collections.abc import Sequence
from dataclasses import asdict, dataclass
from pathlib import Path
from typing import Any, Self

import lightgbm
import numpy as np

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.guidance.files import SHIPPED
from mutatis.languages import same_language
from mutatis.quality import features
from mutatis.quality.estimator import Case
from mutatis.settings import Settings
from mutatis.types import ModelInfo

FILE = "mutatis-trees.json"
FORMAT = 1
HIGHEST = 99.0  # only a person's translation gets 100


@dataclass(frozen=True)
class Purpose:
    """The use for which `adapt` trained an estimator."""

    model: str
    weights: str
    source: str
    target: str

    def require(self, settings: Settings, model: ModelInfo) -> None:
        source, target = settings.source or "", settings.target or ""
        if not (same_language(self.source, source) and same_language(self.target, target)):
            made, used = f"{self.source} to {self.target}", f"{source} to {target}"
        elif model.weights and self.weights != model.weights:  # a stand-in has none
            made = f"the model {self.model}"
            used = "its present weights" if self.model == model.name else model.name
        else:
            return
        raise InputError(
            f"{settings.estimator}: this estimator was adapted to {made}, not to {used}; "
            "run mutatis adapt again, or leave out --estimator"
        )


def holds_trees(folder: Path) -> bool:
    return (folder / FILE).is_file()


@dataclass(frozen=True)
class TreeEstimator:
    ranker: lightgbm.Booster  # a candidate's lead over its pool's mean, in (BLEU + chrF) / 2
    rater: lightgbm.Booster  # sentence BLEU
    made_for: Purpose | None = None

    def score(self, cases: Sequence[Case]) -> list[list[float]]:
        return self.score_features([features.case_features(case) for case in cases])

    def score_features(self, tables: Sequence[Any]) -> list[list[float]]:
        bounds = np.cumsum([len(table) for table in tables])[:-1]
        leads = np.split(_predict(self.ranker, np.vstack(tables)), bounds)
        winners = [table[lead.argmax()] for table, lead in zip(tables, leads, strict=True)]
        ratings = _predict(self.rater, np.vstack(winners)).clip(1, HIGHEST)
        return [
            (rating + lead - lead.max()).clip(0).round(3).tolist()
            for rating, lead in zip(ratings, leads, strict=True)
        ]

    @classmethod
    def general(cls) -> Self:
        """The estimator that ships with mutatis."""
        return cls.load(SHIPPED)

    @classmethod
    def load(cls, folder: Path) -> Self:
        path = folder / FILE
        try:
            record = json.loads(path.read_bytes())
            if (record["format"], record["features"]) != (FORMAT, features.VERSION):
                raise InputError(f"{path}: a newer mutatis wrote this estimator; upgrade to use it")
            trees = [record["ranker"], record["rater"]]
            # LightGBM ends the process on some damaged trees.
            if _digest(trees) != record["sha256"]:
                raise ValueError("its checksum differs")
            ranker, rater = (lightgbm.Booster(model_str="\n".join(lines)) for lines in trees)
            return cls(ranker, rater, record["made_for"] and Purpose(**record["made_for"]))
        except (ValueError, KeyError, TypeError) as error:
            raise InputError(f"{path}: damaged ({error}); run mutatis adapt again") from error

    def save(self, folder: Path, measured: dict[str, Any]) -> None:
        trees = [booster.model_to_string().split("\n") for booster in (self.ranker, self.rater)]
        record = {
            "format": FORMAT,
            "features": features.VERSION,
            "made_for": self.made_for and asdict(self.made_for),
            "measured": measured,
            "sha256": _digest(trees),
            "ranker": trees[0],
            "rater": trees[1],
        }
        write_atomically(folder / FILE, json.dumps(record, indent=1).encode())


def _predict(booster: lightgbm.Booster, table: Any) -> Any:
    return booster.predict(table, num_threads=1)


def _digest(trees: list[list[str]]) -> str:
    return hashlib.sha256(json.dumps(trees).encode()).hexdigest()
