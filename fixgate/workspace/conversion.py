"""Files that git rewrites between a commit and a checkout. Patches and commits hold them as the commit has them."""

from collections.abc import Mapping, Sequence
from contextlib import suppress
from os import fsencode

from fixgate.core.git import Git, GitError, scratch_repository
from fixgate.core.text import storable
from fixgate.workspace.tree import Workspace

_REWRITING = ("ident", "working-tree-encoding")
Conversions = Mapping[str, str]
"""The attributes of each such file, as a .gitattributes line has them."""


def find_conversions(git: Git, paths: Sequence[str]) -> dict[str, str]:
    """Line endings alone need no entry, and a filter is a program of the repository's, which is never run."""
    asked = b"".join(fsencode(path) + b"\0" for path in paths if storable(path) == path)
    rows = git.run("check-attr", "-z", "--stdin", *_REWRITING, "text", "eol", stdin=asked).split(b"\0") if asked else []
    found: dict[str, dict[str, str]] = {}
    for path, name, value in zip(*[(row.decode(errors="replace") for row in rows)] * 3, strict=False):
        if value not in ("unspecified", "unset"):
            found.setdefault(path, {})[name] = name if value == "set" else f"{name}={value}"
    return {path: " ".join(each.values()) for path, each in found.items() if each.keys() & _REWRITING}


def as_committed(workspace: Workspace, conversions: Conversions) -> Workspace:
    """Both sides of the workspace, as `git add` would store them."""
    if not conversions:
        return workspace
    original = _converted(workspace.original, conversions, adding=True).settled()
    return original.taking(_converted(workspace, conversions, adding=True, only=True), workspace.changes)


def as_checked_out(workspace: Workspace, conversions: Conversions) -> Workspace:
    """Its changes, as a checkout would write them."""
    return _converted(workspace, conversions, adding=False, only=True) if conversions else workspace


def _converted(workspace: Workspace, conversions: Conversions, adding: bool, only: bool = False) -> Workspace:
    """`only` leaves out the files that have not changed. One that git cannot convert stays as it is."""
    with scratch_repository() as git:
        for file in workspace.files(path for path in conversions if not only or path in workspace.changes):
            (git.folder / ".gitattributes").write_text(f"file {conversions[file.path]}\n")
            with suppress(GitError):
                blob = git.line("hash-object", "-w", "--stdin", *["--path=file"] * adding, stdin=file.data)
                how = ["blob"] if adding else ["--filters", "--path=file"]
                workspace = workspace.write(file.path, git.run("cat-file", *how, blob))
    return workspace
