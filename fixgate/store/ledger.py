"""The ledger: the facts about each thread that no caller of the graph can edit.

Graph state proves nothing, because Studio and the server API let a caller rewrite it and jump to any node. So tasks,
verdicts, decisions, exports and spending are kept here. An entry is written once, and the first writer wins.
"""

import sqlite3
from collections.abc import Iterator
from contextlib import closing, contextmanager
from dataclasses import dataclass
from functools import lru_cache
from pathlib import Path
from typing import Any, Generic, TypeVar, cast

from fixgate.core.errors import Unavailable
from fixgate.core.record import Record, require_format

FORMAT = 1
R = TypeVar("R", bound=Record)

_SCHEMA = f"""
CREATE TABLE IF NOT EXISTS entries (
    seq INTEGER PRIMARY KEY AUTOINCREMENT,
    thread TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (thread, kind, key)
);
PRAGMA user_version = {FORMAT};
"""


@dataclass(frozen=True)
class Kind(Generic[R]):
    name: str
    record: type[R]


@lru_cache(maxsize=2048)
def _parse(record: type[Record], body: str) -> Record:
    return record.model_validate_json(body)


class Ledger:
    def __init__(self, path: Path) -> None:
        self._path = path
        with self._connect() as db:
            if version := db.execute("PRAGMA user_version").fetchone()[0]:
                require_format(f"The ledger {path}", version, FORMAT)
            else:
                db.executescript(_SCHEMA)

    def add(self, thread: str, kind: Kind[R], record: R, key: str = "") -> R:
        """The entry that stands under this key: `record`, unless another was there first."""
        with self._connect() as db:
            db.execute(
                "INSERT INTO entries (thread, kind, key, body) VALUES (?, ?, ?, ?) ON CONFLICT DO NOTHING",
                (thread, kind.name, key, record.model_dump_json(by_alias=True)),
            )
        return cast(R, self.get(thread, kind, key))

    def get(self, thread: str, kind: Kind[R], key: str = "") -> R | None:
        return next(iter(self._select(kind, "AND key = ?", thread, key)), None)

    def last(self, thread: str, kind: Kind[R]) -> R | None:
        return next(iter(self._select(kind, "ORDER BY seq DESC LIMIT 1", thread)), None)

    def all(self, thread: str, kind: Kind[R]) -> list[R]:
        return self._select(kind, "ORDER BY seq", thread)

    def threads(self) -> list[str]:
        """Newest first."""
        with self._connect() as db:
            return [row[0] for row in db.execute("SELECT thread FROM entries GROUP BY thread ORDER BY min(seq) DESC")]

    def delete(self, thread: str) -> None:
        with self._connect() as db:
            db.execute("DELETE FROM entries WHERE thread = ?", (thread,))

    def _select(self, kind: Kind[R], rest: str, *values: Any) -> list[R]:
        with self._connect() as db:
            rows = db.execute(f"SELECT body FROM entries WHERE kind = ? AND thread = ? {rest}", (kind.name, *values))
            return [cast(R, _parse(kind.record, body)) for (body,) in rows]

    @contextmanager
    def _connect(self) -> Iterator[sqlite3.Connection]:
        try:
            with closing(sqlite3.connect(self._path, timeout=60, isolation_level=None)) as db:
                yield db
        except sqlite3.Error as error:
            raise Unavailable(
                f"The ledger {self._path} cannot be used ({error}); check the file and the disk."
            ) from None
