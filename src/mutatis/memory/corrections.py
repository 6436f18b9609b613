"""Users' corrections, kept in one SQLite file that also serves as a memory."""

import sqlite3
import threading
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from datetime import UTC, datetime
from pathlib import Path

from mutatis.errors import InputError
from mutatis.languages import same_language
from mutatis.types import Pair

APPLICATION_ID = int.from_bytes(b"mutc")
FORMAT_VERSION = 1
SCHEMA = f"""
    BEGIN IMMEDIATE;
    CREATE TABLE IF NOT EXISTS corrections (
        id INTEGER PRIMARY KEY AUTOINCREMENT,  -- never reused, so a higher one is newer
        source_language TEXT NOT NULL,
        target_language TEXT NOT NULL,
        source TEXT NOT NULL,
        target TEXT NOT NULL,
        context TEXT NOT NULL,
        created TEXT NOT NULL,
        UNIQUE (source_language, target_language, source, context)
    );
    PRAGMA application_id = {APPLICATION_ID};
    PRAGMA user_version = {FORMAT_VERSION};
    COMMIT;
"""


class StoreError(InputError):
    """The corrections file cannot be read or written."""


@dataclass(frozen=True, slots=True)
class Correction:
    """A stored pair. `created` is in ISO 8601."""

    id: int
    source: str
    target: str
    context: str
    created: str


class CorrectionStore:
    """The corrections of one language pair. Threads and processes may share the file."""

    def __init__(self, path: Path, source: str, target: str, *, create: bool = True) -> None:
        self.path = path
        self._source, self._target = source, target
        self._lock = threading.Lock()
        if create and not path.exists():
            path.parent.mkdir(parents=True, exist_ok=True)
            path.touch(mode=0o600)
        with self._guarded():
            # Even a reader opens for writing where it may: it must undo a killed writer's work.
            self._database = sqlite3.connect(
                f"{path.resolve().as_uri()}?mode=rw",
                uri=True,
                isolation_level=None,
                check_same_thread=False,
            )
            try:
                self._prepare(create)
            except BaseException:
                self._database.close()
                raise

    def add(self, pair: Pair) -> Correction:
        """Store a pair in place of any with its source and context. It is on disk on return."""
        created = datetime.now(UTC).isoformat(timespec="seconds")
        values = (pair.source, pair.target, pair.context, created)
        with self._guarded():
            [(number,)] = self._database.execute(
                "INSERT OR REPLACE INTO corrections VALUES (NULL, ?, ?, ?, ?, ?, ?) RETURNING id",
                (self._source, self._target, *values),
            ).fetchall()
        return Correction(number, *values)

    def delete(self, number: int) -> bool:
        """Whether there was such a correction."""
        with self._guarded():
            return any(
                self._database.execute(
                    "DELETE FROM corrections"
                    " WHERE id = ? AND source_language = ? AND target_language = ?",
                    (number, *languages),
                ).rowcount
                for languages in self._own_languages()
            )

    def corrections(self) -> list[Correction]:
        """Oldest first."""
        with self._guarded():
            rows = [
                row
                for languages in self._own_languages()
                for row in self._database.execute(
                    "SELECT id, source, target, context, created FROM corrections"
                    " WHERE source_language = ? AND target_language = ?",
                    languages,
                )
            ]
        return [Correction(*row) for row in sorted(rows)]

    def pairs(self) -> list[Pair]:
        """Oldest first."""
        return [Pair(each.source, each.target, each.context) for each in self.corrections()]

    def languages(self) -> list[tuple[str, str]]:
        """Every language pair in the file."""
        with self._guarded():
            return self._stored_languages()

    def revision(self) -> tuple[int, int]:
        """A value that changes with each write, be it ours or another process's."""
        with self._guarded():
            return self._pragma("data_version"), self._database.total_changes

    def close(self) -> None:
        with self._guarded():
            self._database.close()

    def _prepare(self, create: bool) -> None:
        # No write-ahead log: every commit is in the one file, which users copy and caches watch.
        self._database.execute("PRAGMA synchronous = EXTRA")
        self._database.execute("PRAGMA secure_delete = ON")
        self._database.execute("PRAGMA trusted_schema = OFF")
        if create and self._pragma("page_count") == 0:
            self._database.executescript(SCHEMA)
        if self._pragma("application_id") != APPLICATION_ID:
            raise StoreError(f"{self.path}: not a corrections file of mutatis")
        if (version := self._pragma("user_version")) != FORMAT_VERSION:
            raise StoreError(
                f"{self.path}: corrections in format {version}; "
                f"this version of mutatis reads format {FORMAT_VERSION}"
            )

    def _pragma(self, name: str) -> int:
        return int(self._database.execute(f"PRAGMA {name}").fetchone()[0])

    def _stored_languages(self) -> list[tuple[str, str]]:
        query = "SELECT DISTINCT source_language, target_language FROM corrections"
        return self._database.execute(query).fetchall()

    def _own_languages(self) -> list[tuple[str, str]]:
        return [
            (source, target)
            for source, target in self._stored_languages()
            if same_language(self._source, source) and same_language(self._target, target)
        ]

    @contextmanager
    def _guarded(self) -> Iterator[None]:
        with self._lock:
            try:
                yield
            except sqlite3.Error as error:
                raise StoreError(f"{self.path}: {error}") from error


def read_corrections(path: Path, source: str, target: str) -> list[Pair]:
    """A file's pairs, oldest first. Like any memory, it may be in the other direction."""
    with closing(CorrectionStore(path, source, target, create=False)) as store:
        pairs, languages = store.pairs(), store.languages()
    if pairs or not languages:
        return pairs
    with closing(CorrectionStore(path, target, source, create=False)) as store:
        if reverse := store.pairs():
            return [Pair(pair.target, pair.source, pair.context) for pair in reverse]
    held = ", ".join(" to ".join(pair) for pair in languages)
    raise InputError(f"{path}: no corrections from {source} to {target}; it holds {held}")
