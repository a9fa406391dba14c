"""What holds the ledger and the locks: a folder on one machine, or PostgreSQL for several."""

from collections.abc import Callable, Sequence
from typing import Any, Protocol

FORMAT = 1
ENTRIES = """CREATE TABLE IF NOT EXISTS {table} (
    seq {serial},
    thread TEXT NOT NULL,
    kind TEXT NOT NULL,
    key TEXT NOT NULL,
    body TEXT NOT NULL,
    UNIQUE (thread, kind, key)
)"""

Release = Callable[[], None]


class Database(Protocol):
    installation: str
    """Labels this installation's containers and images."""

    def execute(self, sql: str, values: Sequence[object] = ()) -> list[Any]:
        """One statement, in a transaction of its own. `?` stands for a value."""

    def try_lock(self, name: str, shared: bool = False) -> Release | None:
        """None if it is taken. A process that dies lets go."""
