"""What an experiment keeps on disk, and how it knows that a record is still true."""

import glob
import hashlib
import json
import platform
import re
from datetime import UTC, datetime
from importlib.metadata import PackageNotFoundError, version
from os import cpu_count
from pathlib import Path
from typing import Any, Literal, Self

from pydantic import BaseModel, Field, ValidationError

from mutatis.atomic import write_atomically
from mutatis.calls import Usage
from mutatis.evaluation.energy import Cost

PACKAGES = ["mutatis", "sacrebleu", "torch", "transformers", "ctranslate2", "codecarbon"]
LARGEST_READ = 100_000_000  # bytes; weights are known by their size and date


def versions() -> dict[str, str]:
    found = {"python": platform.python_version()}
    for package in PACKAGES:
        try:
            found[package] = version(package)
        except PackageNotFoundError:
            continue
    return found


class Record(BaseModel):
    format: Literal[1] = 1
    fingerprint: str
    date: str = Field(default_factory=lambda: datetime.now(UTC).isoformat(timespec="seconds"))
    versions: dict[str, str] = Field(default_factory=versions)
    machine: str = Field(default_factory=lambda: f"{platform.platform()}, {cpu_count()} cores")

    @classmethod
    def read(cls, path: Path) -> Self | None:
        """None where it is absent, damaged or of another format: the work is then done again."""
        try:
            return cls.model_validate_json(path.read_bytes())
        except (FileNotFoundError, ValidationError):
            return None

    def write(self, path: Path) -> None:
        write_atomically(path, self.model_dump_json(indent=1).encode() + b"\n")


class Run(Record):
    """One system's translation of one data set."""

    settings: dict[str, Any]
    memory_pairs: int
    cost: Cost | None  # None for a replay
    usage: Usage
    texts: list[str]
    examples: list[int]  # in each segment's winning prompt
    stops: list[str]
    errors: dict[int, str]  # by line
    piecemeal: int  # segments translated in pieces, because every whole try was broken

    @property
    def calls(self) -> int:
        return self.usage.calls + self.usage.stored


class CometRecord(Record):
    scores: list[float]


def digest(*values: object) -> str:
    return hashlib.sha256(json.dumps(values, sort_keys=True, default=str).encode()).hexdigest()[:24]


def stamp(path: Path) -> str:
    """A digest of the contents of a file, a folder or a Moses prefix."""
    if path.is_dir():
        files = path.rglob("*")
    else:
        files = path.parent.glob(glob.escape(path.name) + ("" if path.exists() else ".*"))
    return digest([_stamp_file(file) for file in sorted(files) if file.is_file()])


def _stamp_file(path: Path) -> object:
    status = path.stat()
    if status.st_size > LARGEST_READ:
        return status.st_size, status.st_mtime_ns
    with path.open("rb") as file:
        return hashlib.file_digest(file, "sha256").hexdigest()


def file_name(name: str) -> str:
    """Readable, safe on every system, and different for names that differ only in punctuation."""
    return "-".join([*re.findall(r"\w+", name.lower()[:50]), digest(name)[:4]])
