"""A candidate's changes, line by line, grouped as the diff that the reviewer reads groups them."""

import re
from dataclasses import dataclass
from functools import lru_cache
from typing import NamedTuple

from fixgate.core.git import scratch_repository
from fixgate.core.text import lines
from fixgate.workspace.baseline import FILE, File
from fixgate.workspace.patch import commit_files
from fixgate.workspace.tree import Workspace

CONTEXT = 3
_HEADER = re.compile(rb"^(?:diff --git a/(\d+) |@@ -(\d+)(?:,(\d+))? \+(\d+)(?:,(\d+))? @@)", re.M)


class Edit(NamedTuple):
    """Line numbers count from 1. An empty range starts at the line before which the other side's lines stand."""

    removed: range
    added: range


@dataclass(frozen=True)
class Hunk:
    path: str
    edits: tuple[Edit, ...]
    """None for a change of mode or encoding, or for an empty file."""

    @property
    def added(self) -> list[int]:
        return [line for edit in self.edits for line in edit.added]

    @property
    def removed(self) -> list[int]:
        return [line for edit in self.edits for line in edit.removed]

    @property
    def span(self) -> tuple[int, int]:
        if not self.edits:
            return 1, 1
        first, last = self.edits[0].added, self.edits[-1].added
        return first.start, max(last.start, last.stop - 1)

    def undone(self, candidate: Workspace) -> Workspace:
        before, after = candidate.original.text(self.path), candidate.text(self.path)
        if before is None or after is None or not self.edits:
            original = next(candidate.original.files([self.path]), None)
            return candidate.write(self.path, original.data, original.mode) if original else candidate.delete(self.path)
        old, new = lines(before.content), lines(after.content)
        for removed, added in reversed(self.edits):
            new[added.start - 1 : added.stop - 1] = old[removed.start - 1 : removed.stop - 1]
        content = "".join(new)
        data = after.encode(content) if before.encoding == after.encoding else content.encode()
        return candidate.write(self.path, data)


def hunks(candidate: Workspace) -> list[Hunk]:
    found = []
    for path, edits in _edits(candidate).items():
        groups: list[list[Edit]] = []
        for edit in edits:
            if not groups or edit.removed.start - groups[-1][-1].removed.stop > 2 * CONTEXT:
                groups.append([])
            groups[-1].append(edit)
        found += [Hunk(path, tuple(group)) for group in groups or [[]]]
    return found


def _edits(candidate: Workspace) -> dict[str, list[Edit]]:
    paths = sorted(candidate.changes)
    diff = _diff(_by_number(candidate.original, paths), _by_number(candidate, paths))
    edits: dict[str, list[Edit]] = {path: [] for path in paths}
    path = ""
    for number, *bounds in _HEADER.findall(diff):
        if number:
            path = paths[int(number)]
        else:
            edits[path].append(Edit(_range(*bounds[:2]), _range(*bounds[2:])))
    return edits


def _by_number(side: Workspace, paths: list[str]) -> tuple[File, ...]:
    """So that no quoted name has to be read back."""
    return tuple(File(str(at), FILE, text.content.encode()) for at, text in enumerate(map(side.text, paths)) if text)


@lru_cache(maxsize=4)  # Many checks ask for one candidate's hunks.
def _diff(old: tuple[File, ...], new: tuple[File, ...]) -> bytes:
    with scratch_repository() as git:
        commit_files(git, "old", old)
        commit_files(git, "new", new)
        return git.run("diff-tree", "-p", "--unified=0", "--no-renames", "old", "new")


def _range(start: bytes, length: bytes) -> range:
    first = int(start) + (length == b"0")
    return range(first, first + int(length or 1))
