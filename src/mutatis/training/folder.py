"""The output folder of a training run: its record, its checkpoint and the finished model."""

import hashlib
import json
import shutil
from collections.abc import Callable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import asdict
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from mutatis.atomic import write_atomically
from mutatis.errors import InputError
from mutatis.evaluation.energy import Cost, measure

FORMAT = 1
RECORD = "training.json"
UNFINISHED = "unfinished"
LATEST = "latest.safetensors"


class RunFolder:
    """An earlier model in the folder stays whole until the new one is complete."""

    def __init__(self, path: Path, command: str) -> None:
        self.path, self._command = path, command
        self.scratch = path / UNFINISHED
        self.cost = Cost()  # of the finished job, over all its runs
        self._record = self._read_record()

    def _read_record(self) -> dict[str, Any]:
        ours = {"format": FORMAT, "command": self._command}
        if not self.path.exists() or (self.path.is_dir() and not any(self.path.iterdir())):
            return ours
        try:
            record = json.loads((self.path / RECORD).read_bytes())
        except (OSError, ValueError):
            record = None
        if not isinstance(record, dict) or not ours.items() <= record.items():
            raise InputError(
                f"{self.path}: it exists, and this version's `mutatis {self._command}` did not "
                "make it; give a new or empty folder"
            )
        return record

    @contextmanager
    def claim(self, job: object) -> Iterator[None]:
        """Hold the folder for a job, given as JSON values. Only the same job may resume in it."""
        digest = hashlib.sha256(json.dumps(job, sort_keys=True).encode()).hexdigest()
        if not (self.path / RECORD).exists():
            self._write_record()
        self.scratch.mkdir(exist_ok=True)
        try:
            lock = FileLock(self.scratch / "lock").acquire(blocking=False)
        except Timeout as error:
            raise InputError(f"{self.path}: another run is training into it") from error
        with lock:
            resuming = (self.scratch / LATEST).exists()
            if resuming and self._record.get("job") != digest:
                raise InputError(
                    f"{self.path}: it holds an interrupted run with other data or options; "
                    f"repeat that command to resume it, or delete {self.scratch}"
                )
            self._record["job"] = digest
            self._write_record()
            earlier = self._record.get("unfinished_cost") if resuming else None
            try:
                with measure() as cost:
                    yield
            finally:
                self.cost = cost + Cost(**earlier) if earlier else cost
                self._record["unfinished_cost"] = asdict(self.cost)
                self._write_record()
            self._record["cost"] = self._record.pop("unfinished_cost")
            self._write_record()
        shutil.rmtree(self.scratch)

    def settled(self, name: str, value: int) -> int:
        """A number that depends on `--minutes`. A resumed run keeps the first run's."""
        if not (self.scratch / LATEST).exists():
            self._record[name] = value
            self._write_record()
        return int(self._record.get(name, value))

    def publish(self, save: Callable[[Path], None]) -> None:
        """Replace the earlier model's files with those that `save` writes. Others are kept."""
        staged = self.scratch / "model"
        shutil.rmtree(staged, ignore_errors=True)
        staged.mkdir()
        save(staged)
        earlier = self._record.get("files", [])
        self._record["files"] = sorted(file.name for file in staged.iterdir())
        for file in list(self.path.iterdir()):
            if file.name in earlier and file.name not in self._record["files"] and file.is_file():
                file.unlink()
        for name in self._record["files"]:
            shutil.copymode(self.path / RECORD, staged / name)  # safetensors writes for one user
            (staged / name).replace(self.path / name)
        self._write_record()

    def record(self, result: Mapping[str, Any]) -> None:
        self._record["result"] = dict(result)
        self._write_record()

    def _write_record(self) -> None:
        write_atomically(self.path / RECORD, json.dumps(self._record, indent=2).encode() + b"\n")
