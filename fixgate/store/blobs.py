"""File contents, stored once under their SHA-256."""

import re
from pathlib import Path

from fixgate.core.errors import Unavailable
from fixgate.core.files import write_atomically
from fixgate.core.record import sha256


class Blobs:
    def __init__(self, folder: Path) -> None:
        self._folder = folder

    def put(self, data: bytes) -> str:
        sha = sha256(data)
        if self._read(sha) != data:
            # Syncing thousands of files would take longer than a test run. Every read checks the hash instead.
            write_atomically(self._path(sha), data, durable=False)
        return sha

    def get(self, sha: str) -> bytes:
        data = self._read(sha)
        if data is None or sha256(data) != sha:
            raise Unavailable(
                f"The stored file {sha[:12]} is missing or damaged; run `fixgate fix` again to capture the source anew."
            )
        return data

    def has(self, sha: str) -> bool:
        return self._path(sha).is_file()

    def _read(self, sha: str) -> bytes | None:
        try:
            return self._path(sha).read_bytes()
        except FileNotFoundError:
            return None

    def _path(self, sha: str) -> Path:
        if not re.fullmatch(r"[0-9a-f]{64}", sha):
            raise ValueError(f"not a SHA-256: {sha!r}")
        return self._folder / sha[:2] / sha[2:]
