"""The ledger in SQLite and the locks as files, for one machine."""

import secrets
import sqlite3
import threading
import weakref
from collections.abc import Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import Any

from filelock import FileLock, Timeout

from fixgate.core.errors import Unavailable
from fixgate.core.files import write_once
from fixgate.core.record import require_format, sha256
from fixgate.store.database import ENTRIES, FORMAT, Release

# A commit survives the death of its process. A power cut may cost the last few, and leaves the file whole.
UNSYNCED = "PRAGMA synchronous = NORMAL"


class Sqlite:
    def __init__(self, folder: Path) -> None:
        self._folder, self._path = folder, folder / "ledger.sqlite"
        if not (file := folder / "installation").exists():
            write_once(file, secrets.token_hex(6).encode())
        self.installation = file.read_text().strip()
        self._guard = threading.Lock()
        with self._translated():
            self._db = sqlite3.connect(self._path, timeout=60, isolation_level=None, check_same_thread=False)
        weakref.finalize(self, self._db.close)
        if version := self.execute("PRAGMA user_version")[0][0]:
            require_format(f"The ledger {self._path}", version, FORMAT)
        else:
            # SQLite does not wait its turn when two processes switch a new file to WAL.
            with FileLock(folder / "locks" / "ledger"):
                self.execute("PRAGMA journal_mode = WAL")
                self.execute(ENTRIES.format(table="entries", serial="INTEGER PRIMARY KEY AUTOINCREMENT"))
                self.execute(f"PRAGMA user_version = {FORMAT}")
        self.execute(UNSYNCED)

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        with self._guard, self._translated():
            return self._db.execute(sql, values).fetchall()

    @contextmanager
    def _translated(self) -> Iterator[None]:
        try:
            yield
        except sqlite3.Error as error:
            raise Unavailable(
                f"The ledger {self._path} cannot be used ({error}); check the file and the disk."
            ) from None

    def try_lock(self, name: str) -> Release | None:
        lock = FileLock(self._folder / "locks" / sha256(name.encode())[:32], thread_local=False)
        try:
            lock.acquire(blocking=False)
        except Timeout:
            return None
        return lock.release
