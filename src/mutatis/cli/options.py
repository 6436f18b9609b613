"""Options that several commands share."""

from dataclasses import dataclass
from pathlib import Path
from typing import Annotated

from cyclopts import Parameter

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


DEFAULTS = Options()
