"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

from mutatis.errors import InputError
from mutatis.settings import Settings

Source = Annotated[
    str | None,
    Parameter(name="--from", help="Source language, such as de. Default: what the file states."),
]
Target = Annotated[
    str | None,
    Parameter(name="--to", help="Target language, such as pt-BR. Default: what the file states."),
]
Paths = Annotated[tuple[Path, ...], Parameter(negative=())]
Output = Annotated[Path, Parameter(name=["--output", "-o"])]
Switch = Annotated[bool, Parameter(negative=())]
Json = Annotated[bool, Parameter(name="--json", negative=(), help="Print JSON lines.")]


@Parameter(name="*", group="Translation")
@dataclass(frozen=True, kw_only=True)
class Options(Settings):
    """`Settings` as the command line spells them."""

    memory: Paths = ()
    source: Source = None
    target: Target = None
    glossary: Paths = ()


@Parameter(name="*", group="Scaling out")
@dataclass(frozen=True, kw_only=True)
class Cluster:
    """Where to translate.

    Parameters
    ----------
    workers
        Translate on this many Ray workers.
    ray_address
        A running Ray cluster, such as auto. Default: a private one on this machine.
    """

    workers: int | None = None
    ray_address: str | None = None

    def __post_init__(self) -> None:
        if self.ray_address and self.workers is None:
            raise InputError("--ray-address needs --workers")


DEFAULTS = Options()
ONE_PROCESS = Cluster()
