"""An experiment's TOML file, checked in full before anything runs."""

import re
import tomllib
from collections import Counter
from collections.abc import Iterator
from dataclasses import dataclass
from fnmatch import fnmatchcase
from itertools import product
from pathlib import Path
from typing import Annotated, Any, Literal, Self, cast

from pydantic import (
    BaseModel,
    BeforeValidator,
    ConfigDict,
    Field,
    NonNegativeInt,
    PositiveInt,
    ValidationError,
    model_validator,
)

from mutatis.errors import InputError
from mutatis.formats.decoding import decode, read_bytes
from mutatis.settings import Method, Precision, RetrieverName

PLACEHOLDER = re.compile(r"\{([\w-]+)\}")  # {data}, or a training step's name
SWEEPS = {"examples": "k = {}", "patience": "patience {}", "memory_size": "memory {:,}"}
Name = Annotated[str, Field(min_length=1)]
Names = Annotated[list[str], BeforeValidator(lambda v: [v] if isinstance(v, str) else v)]


class Section(BaseModel):
    model_config = ConfigDict(
        extra="forbid",
        strict=True,
        frozen=True,
        alias_generator=lambda name: name.replace("_", "-"),
        validate_by_name=True,
    )


class DataSet(Section):
    name: Name
    source: str = Field(alias="from")
    target: str = Field(alias="to")
    test: str
    memory: Names = []
    dev: str | None = None
    first: PositiveInt | None = None  # only the test set's first segments
    sample: PositiveInt | None = None  # a seeded draw from the test set
    dev_sample: PositiveInt | None = None


class Step(Section):
    """A command that trains or labels, or the finished folder of one."""

    name: str = Field(pattern=r"^\w[\w-]*$")
    run: str | None = None
    folder: str | None = None

    @model_validator(mode="after")
    def _runs_or_is_finished(self) -> Self:
        if (self.run is None) == (self.folder is None):
            raise ValueError("give either run or folder")
        return self


class Options(Section):
    """Those of `Settings` that make a system. The experiment sets the others."""

    model: str | None = None
    api_base: str | None = None
    concurrency: PositiveInt | None = None
    precision: Precision | None = None
    method: Method | None = None
    retriever: RetrieverName | None = None
    estimator: str | None = None
    template: str | None = None
    trials: PositiveInt | None = None
    seed: int | None = None
    glossary: Names | None = None
    style: str | None = None
    examples: NonNegativeInt | Annotated[list[NonNegativeInt], Field(min_length=1)] | None = None
    patience: PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)] | None = None
    memory_size: PositiveInt | Annotated[list[PositiveInt], Field(min_length=1)] | None = None


class Family(Options):
    name: Name


@dataclass(frozen=True)
class System:
    """A row of the tables: one value of each option that its family lists several of."""

    family: str
    options: dict[str, Any]
    swept: dict[str, int]

    @property
    def name(self) -> str:
        return self.name_without("")

    def name_without(self, option: str) -> str:
        parts = [SWEEPS[key].format(value) for key, value in self.swept.items() if key != option]
        return ", ".join([self.family, *parts])

    @property
    def method(self) -> Method:
        return cast(Method, self.options.get("method", "auto"))

    @property
    def steps(self) -> list[str]:
        return steps_named(self.options.get("model"), self.options.get("estimator"))

    def matches(self, patterns: list[str]) -> bool:
        return any(self.name == each or fnmatchcase(self.name, each) for each in patterns)


class Config(Section):
    format: Literal[1] = 1
    title: str = "Experiment"
    seed: NonNegativeInt = 0
    country: str | None = None
    comet: str | None = None
    baseline: str | None = None
    lengths: Names = []
    replay: Names = []
    defaults: Options = Options()
    data: list[DataSet] = Field(min_length=1)
    training: list[Step] = []
    system: list[Family] = Field(min_length=1)

    @property
    def systems(self) -> list[System]:
        return [system for family in self.system for system in self._members(family)]

    def _members(self, family: Family) -> Iterator[System]:
        options = self.defaults.model_dump(exclude_none=True)
        options |= family.model_dump(exclude_none=True, exclude={"name"})
        lists = {key: options[key] for key in SWEEPS if isinstance(options.get(key), list)}
        for values in product(*lists.values()):
            swept = dict(zip(lists, values, strict=True))
            yield System(family.name, options | swept, swept)

    @model_validator(mode="after")
    def _names_are_known(self) -> Self:
        systems = self.systems
        steps = ["data", *(step.name for step in self.training)]
        for names in ([s.name for s in systems], [data.name for data in self.data], steps):
            if repeated := [name for name, count in Counter(names).items() if count > 1]:
                raise ValueError(f"the name '{repeated[0]}' is used twice")
        for pattern in (*self.lengths, *self.replay, *filter(None, [self.baseline])):
            if not any(system.matches([pattern]) for system in systems):
                known = "; ".join(system.name for system in systems)
                raise ValueError(f"no system is called '{pattern}'; there are: {known}")
        uses = [(step.name, steps_named(step.run), n) for n, step in enumerate(self.training, 1)]
        for user, names, before in (*uses, *((s.name, s.steps, len(steps)) for s in systems)):
            if unknown := [name for name in names if name not in steps[:before]]:
                raise ValueError(f"'{user}' uses {{{unknown[0]}}}, which is no earlier step")
        for system, data in product(systems, self.data):
            if system.method == "task-level" and not data.dev:
                raise ValueError(f"'{system.name}' needs development pairs: give '{data.name}' dev")
        return self


def steps_named(*texts: str | None) -> list[str]:
    return [name for text in texts for name in PLACEHOLDER.findall(text or "") if name != "data"]


def read_config(path: Path) -> Config:
    try:
        return Config.model_validate(tomllib.loads(decode(path, read_bytes(path))))
    except tomllib.TOMLDecodeError as error:
        raise InputError(f"{path}: {error}") from error
    except ValidationError as error:
        # A misspelt key also shows as a missing one, and is the more telling of the two.
        fault = min(error.errors(), key=lambda fault: fault["type"] != "extra_forbidden")
        # Past the key comes only pydantic's name for the type that it tried.
        place = [str(p + 1 if isinstance(p, int) else p) for p in fault["loc"] if _is_key(p)]
        cause = "unknown key" if fault["type"] == "extra_forbidden" else fault["msg"]
        where = f"{path}, {' '.join(place)}" if place else path
        raise InputError(f"{where}: {cause.removeprefix('Value error, ')}") from error


def _is_key(part: int | str) -> bool:
    return isinstance(part, int) or not part.startswith(("constrained-", "list["))
