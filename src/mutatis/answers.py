"""The store of a model's answers, which makes every run resumable.

The key is the model's identity and the whole request, so a changed model, memory, glossary, note
or setting can never get a stale answer.
"""

import hashlib
import json
import sqlite3
from collections.abc import Iterator, Sequence
from contextlib import contextmanager, suppress
from dataclasses import astuple
from pathlib import Path

from mutatis.errors import InputError
from mutatis.types import Completion, Output, Request

FORMAT = 1
OTHER_CACHE = "set MUTATIS_CACHE to a folder with room that you may write to, or use --no-cache"


class AnswerStore:
    def __init__(self, folder: Path, identity: str, read: bool = True) -> None:
        """With `read` off it only writes, so that a timed run can be replayed later."""
        self._read = read
        self._identity = identity
        self._path = folder / f"answers-{FORMAT}.db"
        with self._explained():
            self._db = sqlite3.connect(self._path, timeout=60, check_same_thread=False)
            # SQLite does not wait here for another new run, which is making the same change.
            with suppress(sqlite3.OperationalError):
                self._db.execute("PRAGMA journal_mode = WAL")
            self._db.executescript(
                "PRAGMA synchronous = NORMAL;"
                "CREATE TABLE IF NOT EXISTS answers (key BLOB PRIMARY KEY, outputs TEXT);"
            )

    @contextmanager
    def _explained(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            damaged = not isinstance(error, sqlite3.OperationalError)
            remedy = "delete that file" if damaged else OTHER_CACHE
            raise InputError(
                f"{self._path}: the store of answers failed ({error}); {remedy}"
            ) from error

    def _key(self, request: Request) -> bytes:
        return hashlib.sha256(json.dumps([self._identity, *request.question]).encode()).digest()

    def get(self, request: Request) -> Completion | None:
        if not self._read:
            return None
        with self._explained():
            query = "SELECT outputs FROM answers WHERE key = ?"
            row = self._db.execute(query, (self._key(request),)).fetchone()
        with suppress(TypeError, ValueError):  # no row, or a damaged one, which is asked for again
            return Completion(tuple(Output(*fields) for fields in json.loads(row[0])))
        return None

    def put(self, answered: Sequence[tuple[Request, Completion]]) -> None:
        if not answered:
            return
        rows = [
            (self._key(request), json.dumps([astuple(output) for output in completion.outputs]))
            for request, completion in answered
        ]
        with self._explained(), self._db:
            self._db.executemany("INSERT OR REPLACE INTO answers VALUES (?, ?)", rows)

    def forget(self, requests: Sequence[Request]) -> None:
        """Drops useless answers, so that the next run asks again."""
        keys = [(self._key(request),) for request in requests]
        with self._explained(), self._db:
            self._db.executemany("DELETE FROM answers WHERE key = ?", keys)

    def close(self) -> None:
        self._db.close()
