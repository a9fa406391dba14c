"""One installation's state folder."""

import secrets
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from filelock import FileLock, Timeout

from fixgate.core.activity import check_cancelled, emit
from fixgate.core.errors import Refused, UsageError
from fixgate.core.files import write_once
from fixgate.core.record import sha256
from fixgate.core.request import check_thread_id
from fixgate.core.settings import Settings, load_settings
from fixgate.store.blobs import Blobs
from fixgate.store.ledger import Ledger
from fixgate.store.thread import OPENING, Thread


class Home:
    def __init__(self, settings: Settings | None = None) -> None:
        self.settings = settings or load_settings()
        self.path = self.settings.home
        try:
            self.installation = self._identify()
        except OSError as error:
            raise UsageError(
                f"Cannot keep state in {self.path} ({error.strerror}); set FIXGATE_HOME to a writable folder."
            ) from None
        self.blobs = Blobs(self.path / "blobs")
        self.ledger = Ledger(self.path / "ledger.sqlite")

    @property
    def outbox(self) -> Path:
        return self.path / "outbox"

    @property
    def checkpoints(self) -> Path:
        return self.path / "checkpoints.sqlite"

    def hand_over(self, thread_id: str) -> Path:
        return self.path / "handover" / f"{thread_id}.md"

    def thread(self, thread_id: str) -> Thread:
        return Thread(self.ledger, check_thread_id(thread_id))

    def known_thread(self, thread_id: str) -> Thread:
        thread = self.thread(thread_id)
        if thread.get(OPENING) is None:
            raise UsageError(f"There is no thread {thread_id}; `fixgate list` shows the ones there are.")
        return thread

    @contextmanager
    def lock(self, name: str, waiting: str = "", refusal: str = "") -> Iterator[None]:
        """Wait for the lock, or, given a `refusal`, refuse where it is taken. A process that dies lets go."""
        lock = FileLock(self.path / "locks" / sha256(name.encode())[:32], thread_local=False)
        while not _acquired(lock):
            if refusal:
                raise Refused(refusal)
            if waiting:
                emit("step", waiting)
                waiting = ""
            check_cancelled()
        try:
            yield
        finally:
            lock.release()

    def _identify(self) -> str:
        # The folder holds copies of private source.
        self.path.mkdir(mode=0o700, parents=True, exist_ok=True)
        file = self.path / "installation"
        if not file.exists():
            write_once(file, secrets.token_hex(6).encode())
        return file.read_text().strip()


def _acquired(lock: FileLock) -> bool:
    try:
        lock.acquire(timeout=0.2)
    except Timeout:
        return False
    return True
