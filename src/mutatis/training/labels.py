"""Translations with quality labels: JSON lines from `qe label`, or a table such as MLQE's."""

import json
import math
from collections.abc import Iterable, Iterator, Mapping, Sequence
from pathlib import Path
from statistics import correlation
from typing import Any, NamedTuple

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.formats.decoding import read_bytes
from mutatis.formats.tables.columns import HEADER_ROWS
from mutatis.formats.tables.delimited import DelimitedTable
from mutatis.formats.text import read_lines
from mutatis.types import Translation

FORMAT = 1
MARK = "mutatis_labels"  # the key of the format's version, in the first line
SOURCE = ("source", "original", "src")
TRANSLATION = ("translation", "mt", "hypothesis", "target")
LABEL = ("label", "z_mean", "bleu", "score")

Records = Iterator[tuple[str, Mapping[str, Any]]]  # each with its place


class Labelled(NamedTuple):
    source: str
    translation: str
    label: float


def read_labelled(path: Path, column: str | None = None) -> list[Labelled]:
    pairs, labels = read_translations(path, column)
    if not labels:
        raise InputError(f"{path}: no column is named {' or '.join(LABEL)}; name it with --label")
    return [Labelled(*pair, label) for pair, label in zip(pairs, labels, strict=True)]


def read_translations(
    path: Path, column: str | None = None
) -> tuple[list[tuple[str, str]], list[float]]:
    """Sources with their translations, and their labels, which are none if the file has none."""
    data = read_bytes(path)
    lines = read_lines(path, data)
    is_json = next((line for line in lines if line.strip()), "").lstrip().startswith("{")
    records = list(_json_records(path, lines) if is_json else _table_records(path, data))
    if not records:
        raise InputError(f"{path}: it holds no translations")
    column = column.lower() if column else next((n for n in LABEL if n in records[0][1]), None)
    pairs, labels = [], []
    for place, record in records:
        pairs.append((_text(place, record, SOURCE), _text(place, record, TRANSLATION)))
        if column:
            if not pairs[-1][0]:
                raise InputError(f"{place}: it has a {column} but no source")
            labels.append(_number(place, record, column))
    return pairs, labels


def read_aligned(sources: Path, translations: Path) -> list[tuple[str, str]]:
    left, right = read_lines(sources), read_lines(translations)
    if len(left) != len(right):
        raise InputError(f"{sources} has {len(left):,} lines, and {translations} {len(right):,}")
    return list(zip(left, right, strict=True))


def scored(
    translations: Sequence[Translation], labels: Sequence[float]
) -> tuple[list[float], list[float]]:
    """The scores and their labels. A segment that was copied or failed has no score."""
    pairs = zip(translations, labels, strict=True)
    known = [(each.score, label) for each, label in pairs if each.score is not None]
    return [score for score, _ in known], [label for _, label in known]


def correlations(estimates: Sequence[float], labels: Sequence[float]) -> dict[str, float]:
    """Pearson's and Spearman's. Neither exists where one side does not vary."""
    if min(len(set(estimates)), len(set(labels))) < 2:
        return {}
    from scipy.stats import rankdata

    ranks = rankdata([estimates, labels], axis=1).tolist()
    return {"pearson": correlation(estimates, labels), "spearman": correlation(*ranks)}


def write_labels(path: Path, about: Mapping[str, Any], rows: Iterable[Mapping[str, Any]]) -> None:
    lines = [json.dumps(line, ensure_ascii=False) for line in ({MARK: FORMAT, **about}, *rows)]
    write_atomically(path, "\n".join([*lines, ""]).encode())


def check_replaceable(path: Path) -> None:
    """Only earlier labels may be overwritten."""
    if path.is_dir():
        raise InputError(f"{path}: this is a folder; labels go into a file")
    if path.is_file():
        with path.open("rb") as file:
            start = file.read(40)
        if start and MARK.encode() not in start:
            raise InputError(f"{path}: it exists and is not from `mutatis qe label`")


def _json_records(path: Path, lines: Sequence[str]) -> Records:
    for number, line in enumerate(lines, 1):
        if not line.strip():
            continue
        try:
            record = {key.lower(): value for key, value in json.loads(line).items()}
        except (ValueError, AttributeError, RecursionError) as error:
            raise InputError(f"{path}, line {number}: this is not a JSON object") from error
        if MARK not in record:
            yield f"{path}, line {number}", record
        elif record[MARK] != FORMAT:
            raise InputError(f"{path}: format {record[MARK]} needs a newer mutatis")


def _table_records(path: Path, data: bytes) -> Records:
    rows = DelimitedTable(path, data, lambda rows: bool(_header(rows))).sheets[0].rows
    if not (start := _header(rows)):
        raise InputError(
            f"{path}: no header names a source column ({', '.join(SOURCE)}) "
            f"and a translation column ({', '.join(TRANSLATION)})"
        )
    names = _names(rows[start - 1])
    for number, cells in enumerate(rows[start:], start + 1):
        if any(cells[len(names) :]):
            raise InputError(f"{path}, row {number}: it has more cells than the header")
        if "".join(cells).strip():
            yield f"{path}, row {number}", dict(zip(names, cells, strict=False))


def _header(rows: Sequence[Sequence[str]]) -> int | None:
    """The number of the header's row."""
    for number, row in enumerate(rows[:HEADER_ROWS], 1):
        if set(_names(row)) & set(SOURCE) and set(_names(row)) & set(TRANSLATION):
            return number
    return None


def _names(row: Sequence[str]) -> list[str]:
    return [cell.strip().lower() for cell in row]


def _text(place: str, record: Mapping[str, Any], names: Sequence[str]) -> str:
    for name in names:
        if isinstance(text := record.get(name), str):
            return text.strip()
    raise InputError(f"{place}: it has no text named {' or '.join(names)}")


def _number(place: str, record: Mapping[str, Any], name: str) -> float:
    if name not in record:
        raise InputError(f"{place}: it has no '{name}', only {', '.join(record)}")
    try:
        number = float(record[name])
    except (TypeError, ValueError, OverflowError):
        number = math.nan
    if not math.isfinite(number):
        raise InputError(f"{place}: the {name} '{record[name]}' is not a number such as 0.5")
    return number
