"""File contents, stored once under their SHA-256."""

import re
from collections.abc import Collection, Iterable, Mapping, Sequence
from pathlib import Path
from typing import Protocol

from fixgate.core.errors import Unavailable
from fixgate.core.files import write_atomically
from fixgate.core.record import sha256

BATCH_BYTES = 16 * 2**20


class Shelf(Protocol):
    """Where several machines keep their blobs."""

    def fetch(self, sha: str) -> bytes | None: ...

    def missing(self, shas: Sequence[str]) -> set[str]: ...

    def keep(self, blobs: Mapping[str, bytes]) -> None: ...

    def remove_all_but(self, needed: Collection[str]) -> dict[str, int]: ...


class Blobs:
    """With a shelf, the folder is only a cache of it."""

    def __init__(self, folder: Path, shelf: Shelf | None = None) -> None:
        self._folder, self._shelf = folder, shelf

    def put(self, data: bytes) -> str:
        return self.put_all([data])[0]

    def put_all(self, contents: Iterable[bytes]) -> list[str]:
        shas = [self._put_here(data) for data in contents]
        if self._shelf:
            batch, size = {}, 0
            for sha in self._shelf.missing(shas):
                batch[sha] = self.get(sha)
                if (size := size + len(batch[sha])) > BATCH_BYTES:
                    self._shelf.keep(batch)
                    batch, size = {}, 0
            if batch:
                self._shelf.keep(batch)
        return shas

    def get(self, sha: str) -> bytes:
        if (data := self._read(sha)) is not None and sha256(data) == sha:
            return data
        if self._shelf and (data := self._shelf.fetch(sha)) is not None and self._put_here(data) == sha:
            return data
        raise Unavailable(
            f"The stored file {sha[:12]} is missing or damaged; if it is of the source, `fixgate diagnose` on that "
            "source stores it anew, and then the thread can be resumed."
        )

    def has(self, sha: str) -> bool:
        return self._path(sha).is_file() or bool(self._shelf and not self._shelf.missing([sha]))

    def remove_all_but(self, needed: Collection[str]) -> tuple[int, int]:
        """How many were removed, and their bytes."""
        sizes = {}
        for path in self._folder.glob("??/*"):
            if (sha := path.parent.name + path.name) not in needed:
                sizes[sha] = path.stat().st_size
                path.unlink()
        sizes |= self._shelf.remove_all_but(needed) if self._shelf else {}
        return len(sizes), sum(sizes.values())

    def _put_here(self, data: bytes) -> str:
        sha = sha256(data)
        if self._read(sha) != data:
            # Syncing thousands of files would take longer than a test run. Every read checks the hash instead.
            write_atomically(self._path(sha), data, durable=False)
        return sha

    def _read(self, sha: str) -> bytes | None:
        try:
            return self._path(sha).read_bytes()
        except FileNotFoundError:
            return None

    def _path(self, sha: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", sha):
            raise ValueError(f"not a SHA-256: {sha!r}")
        return self._folder / sha[:2] / sha[2:]
