"""Patches, made and read by git itself."""

import os
import re
from collections.abc import Callable, Iterable
from itertools import product
from pathlib import Path

from fixgate.core.errors import Refused, UsageError
from fixgate.core.git import Git, GitError, scratch_repository
from fixgate.core.text import decode
from fixgate.workspace.baseline import EXECUTABLE, FILE, LINK, File
from fixgate.workspace.paths import clean_path
from fixgate.workspace.tree import Workspace

_PLAIN = re.compile(r"[\w ./@+-]+", re.ASCII)


def make_patch(workspace: Workspace, prefix: str = "") -> bytes:
    """The exact bytes, for `git apply`. Git reads such paths from the repository's root, hence the prefix."""
    return _diff(workspace, lambda side, file: file._replace(path=prefix + file.path), "--binary")


def make_diff(workspace: Workspace) -> str:
    """The change for a person to read, whatever the files' encodings."""
    return _diff(workspace, _readable).decode(errors="replace")


def _readable(side: Workspace, file: File) -> File:
    text = side.text(file.path)
    if text is None:
        return file
    # A change of encoding or mark alone must not be a change that shows nothing.
    before = side.original.text(file.path) or text
    label = "" if before.encoding == text.encoding else f"[now encoded as {text.encoding}]\n"
    return file._replace(data=(label + ("\ufeff" if text.mark else "") + text.content).encode())


def _diff(workspace: Workspace, convert: Callable[[Workspace, File], File], *options: str) -> bytes:
    paths = sorted(workspace.changes)
    with scratch_repository() as git:
        for name, side in (("old", workspace.original), ("new", workspace)):
            commit_files(git, name, (convert(side, file) for file in side.files(paths)))
        return git.run("-c", "core.quotePath=false", "diff-tree", "-p", "--no-renames", *options, "old", "new")


def commit_files(git: Git, branch: str, files: Iterable[File]) -> None:
    """Store files byte for byte: fast-import applies no attribute, filter or line-ending rule."""
    stream = [f"commit refs/heads/{branch}\ncommitter fixgate <> 0 +0000\ndata 0\n".encode()]
    for file in files:
        quoted = "".join(f"\\{byte:03o}" for byte in os.fsencode(file.path))
        stream += [f'M {file.mode} inline "{quoted}"\ndata {len(file.data)}\n'.encode(), file.data, b"\n"]
    git.run("fast-import", "--quiet", stdin=b"".join(stream))


def apply_patch(workspace: Workspace, patch: bytes, prefix: str = "") -> Workspace:
    """The workspace with anyone's patch applied. Its paths may start at the repository's root or the project's."""
    # Git needs only the files that the patch names. A name that it may have quoted cannot be looked for.
    named = [
        path
        for path in workspace.paths
        if not _PLAIN.fullmatch(path) or Path(path).name.encode() in patch.replace(b"\0", b"")
    ]
    complaints: list[str] = []
    with scratch_repository() as git:
        for number, root in enumerate(dict.fromkeys([prefix, ""])):
            commit_files(git, f"old{number}", (file._replace(path=root + file.path) for file in workspace.files(named)))
            git.run("read-tree", f"old{number}")
            for text, strip in product(_spellings(patch), ("-p1", "-p0")):
                try:
                    git.run("apply", "--cached", "--whitespace=nowarn", strip, "-", stdin=text)
                except GitError as error:
                    complaints.append(str(error))
                else:
                    return _staged(git, f"old{number}", workspace, root)
    if all("No valid patches" in complaint for complaint in complaints):
        raise UsageError("The file holds no patch; give a unified diff, such as `git diff` prints.")
    complaint = next(complaint for complaint in complaints if "No valid patches" not in complaint)
    raise Refused(
        f"The patch does not apply ({complaint.replace('error: ', '')}); check that it is not applied already."
    )


def _spellings(patch: bytes) -> list[bytes]:
    """As it is, and as it was before an editor or a Windows shell saved it."""
    text = decode(patch)
    plain = text.content.encode() if text and text.mark else patch
    plain += b"" if plain.endswith(b"\n") else b"\n"
    # git ends its own header lines with a bare newline, even in a patch for a file with CRLF.
    converted = re.search(rb"^@@ -\d.*\r$", plain, re.M)
    return (
        [plain.replace(b"\r\n", b"\n"), plain]
        if converted
        else [plain if b"\n@@" in plain else plain.replace(b"\r", b"\n")]
    )


def _staged(git: Git, old: str, workspace: Workspace, root: str) -> Workspace:
    rows = git.names("diff-index", "--cached", "--no-renames", "-z", old)
    for facts, path in zip(rows[::2], rows[1::2], strict=True):
        _, mode, _, blob, status = facts.split()
        if not path.startswith(root) or mode not in (FILE, EXECUTABLE, LINK, "000000"):
            raise Refused(f"The patch changes {path}, which is not a file of this project.")
        name = clean_path(path.removeprefix(root))
        workspace = (
            workspace.delete(name) if status == "D" else workspace.write(name, git.run("cat-file", "blob", blob), mode)
        )
    return workspace
