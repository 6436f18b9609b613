"""What the delimited formats and workbooks have in common."""

from collections.abc import Mapping, Sequence
from dataclasses import dataclass, field
from typing import NamedTuple, Protocol

from mutatis.types import Rendered

Position = tuple[int, int]  # row and column, from 0


@dataclass
class Sheet:
    name: str
    rows: list[list[str]]
    drafts: set[Position] = field(default_factory=set)
    formulas: set[Position] = field(default_factory=set)


class Cell(NamedTuple):
    """A text to write, and the column in its row whose look it takes if it has none."""

    text: str
    model: int
    draft: bool = False


class Table(Protocol):
    @property
    def sheets(self) -> Sequence[Sheet]: ...

    def objection(self, text: str) -> str | None:
        """Why a cell cannot hold this text, if it cannot."""

    def write(self, cells: Mapping[int, Mapping[Position, Cell]]) -> Rendered:
        """The file with these cells of these sheets set."""
