"""An immutable tree of files, named by the hash of its listing."""

import json
from collections.abc import Iterable, Iterator, Mapping
from dataclasses import dataclass
from functools import lru_cache
from types import MappingProxyType
from typing import NamedTuple

from fixgate.core.record import canonical, require_format
from fixgate.store.blobs import Blobs

FORMAT = 1
FILE, EXECUTABLE, LINK = "100644", "100755", "120000"


class Entry(NamedTuple):
    mode: str
    sha: str


class File(NamedTuple):
    """A link's data is its target."""

    path: str
    mode: str
    data: bytes


@dataclass(frozen=True)
class Baseline:
    digest: str
    entries: Mapping[str, Entry]

    @classmethod
    def store(cls, blobs: Blobs, files: Iterable[File]) -> "Baseline":
        places: list[tuple[str, str]] = []

        def contents() -> Iterator[bytes]:
            for file in files:
                places.append((file.path, file.mode))
                yield file.data

        shas = blobs.put_all(contents())
        entries = {path: Entry(mode, sha) for (path, mode), sha in zip(places, shas, strict=True)}
        return cls.load(blobs, blobs.put(listing(entries)))

    @classmethod
    def load(cls, blobs: Blobs, digest: str) -> "Baseline":
        return cls(digest, _entries(blobs.get(digest)))


def listing(entries: Mapping[str, Entry]) -> bytes:
    return canonical({"format": FORMAT, "files": [[path, *entries[path]] for path in sorted(entries)]})


@lru_cache(maxsize=8)
def _entries(data: bytes) -> Mapping[str, Entry]:
    stored = json.loads(data)
    require_format("A captured source", stored["format"], FORMAT)
    return MappingProxyType({path: Entry(mode, sha) for path, mode, sha in stored["files"]})
