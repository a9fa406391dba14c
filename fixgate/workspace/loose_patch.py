"""Patches as models write them: the `*** Begin Patch` form, and unified diffs whose line counts may be wrong.

Both are placed by their text and not by git, so they keep a file's encoding and line endings as an edit does.
"""

import re
from dataclasses import dataclass, field

from fixgate.core.errors import Refused
from fixgate.core.text import some
from fixgate.workspace.edit import line_matches, nearest, open_text, store_text, write_text
from fixgate.workspace.paths import clean_path, unquoted
from fixgate.workspace.tree import Workspace

EXAMPLE = "*** Begin Patch\n*** Update File: a.py\n@@\n-old line\n+new line\n*** End Patch"
_ENVELOPE = re.compile(r"\*\*\* (Add File|Delete File|Update File|Move to): *(.+?)\s*")
_RANGE = re.compile(r"@@ -(\d+)(?:,(\d+))? \+\d+(?:,\d+)? @@.*")


@dataclass
class Chunk:
    rows: list[str] = field(default_factory=list)
    """Each begins with a space, a minus or a plus."""
    below: list[str] = field(default_factory=list)
    """Lines that lead to it, such as a class's and a function's headers."""
    at: int | None = None
    """How many lines the patch says lie above it."""
    at_end: bool = False
    unended: str = ""
    """The marks of the rows that the patch says have no newline."""

    def side(self, other: str) -> list[str]:
        return [row[1:] for row in self.rows if row[0] != other]


@dataclass
class FilePatch:
    source: str | None
    """None adds `target`."""
    target: str | None
    """None deletes `source`."""
    chunks: list[Chunk] = field(default_factory=list)


def parse_patch(text: str) -> list[FilePatch]:
    rows = text.lstrip("\ufeff").replace("\r\n", "\n").strip("\n").split("\n")
    rows = rows[:-1] if rows[-1].startswith("```") else rows
    files = _enveloped(rows) if any(map(_ENVELOPE.fullmatch, rows)) else _unified(rows)
    if not files:
        raise Refused(f"That is no patch. Send a unified diff, or this form:\n{EXAMPLE}")
    return files


def _enveloped(rows: list[str]) -> list[FilePatch]:
    files: list[FilePatch] = []
    for row in rows:
        if row.strip() == "*** End Patch" and not row.startswith(" "):
            return files
        if header := _ENVELOPE.fullmatch(row):
            verb, path = header[1], clean_path(header[2])
            if verb != "Move to":
                files.append(FilePatch(None if verb == "Add File" else path, None if verb == "Delete File" else path))
            elif files and files[-1].source and files[-1].target:
                files[-1].target = path
            else:
                raise Refused("`*** Move to:` must follow `*** Update File:`.")
        elif files and row.startswith("@@"):
            chunks = files[-1].chunks
            chunks += [] if chunks and not chunks[-1].rows else [Chunk()]
            chunks[-1].below += [row[2:].strip()] if row[2:].strip() and not _RANGE.fullmatch(row) else []
        elif files and files[-1].chunks and row.rstrip() == "*** End of File":
            files[-1].chunks[-1].at_end = True
        elif files:
            _add_row(files[-1], row)
    raise Refused("The patch has no `*** End Patch`, so it may be cut off; send all of it.")


def _unified(rows: list[str]) -> list[FilePatch]:
    files: list[FilePatch] = []
    in_header = False
    for above, row, below in zip(["", *rows], rows, [*rows[1:], ""], strict=False):
        if row.startswith("diff "):
            in_header = True
            same = re.fullmatch(r"diff --git a/(.+) b/\1", row)
            path = clean_path(same[1]) if same else ""
            files.append(FilePatch(path, path))
        elif row.startswith("--- ") and below.startswith("+++ "):
            files[len(files) - in_header :] = [FilePatch(_named(row[4:], "a/"), _named(below[4:], "b/"))]
            in_header = False
        elif in_header:
            _git_header(files[-1], row)
        elif files and row.startswith("@@"):
            found = _RANGE.fullmatch(row)
            files[-1].chunks.append(Chunk(at=int(found[1][:9]) - (found[2] != "0") if found else None))
        elif files and not (row.startswith("+++ ") and above.startswith("--- ")):
            _add_row(files[-1], row)
    return [file for file in files if file.source or file.target]


def _git_header(file: FilePatch, row: str) -> None:
    if row.startswith(("GIT binary", "Binary files", "old mode", "copy from")):
        raise Refused("A patch may change only the text of files, not a mode or binary content, and may copy none.")
    if row.startswith(("rename from ", "new file")):
        file.source = _named(row[12:], "") if row[0] == "r" else None
    if row.startswith(("rename to ", "deleted file")):
        file.target = _named(row[10:], "") if row[0] == "r" else None


def _named(name: str, side: str) -> str | None:
    name = unquoted(name.partition("\t")[0].strip())
    return None if name == "/dev/null" else clean_path(name.removeprefix(side))


def _add_row(file: FilePatch, row: str) -> None:
    file.chunks += [] if file.chunks else [Chunk()]
    chunk = file.chunks[-1]
    if row.startswith("\\") and chunk.rows:
        chunk.unended += chunk.rows[-1][0]
    elif row[:1] in ("", " ", "+", "-"):
        chunk.rows.append(row or " ")
    else:
        raise Refused(f"The patch line {row[:80]!r} begins with none of space, + and -; put one before each line.")


def apply_file(workspace: Workspace, file: FilePatch) -> Workspace:
    source, target = file.source, file.target
    if target and target != source and target in workspace:
        raise Refused(f"{target} exists already; update it instead.")
    if not source:
        rows = [row for chunk in file.chunks for row in _trimmed(chunk).side("-")]
        ending = "" if any(chunk.unended for chunk in file.chunks) or not rows else "\n"
        return write_text(workspace, target or "", "\n".join(rows) + ending)
    text = open_text(workspace, source)
    if not target:
        return workspace.delete(source)
    patched = store_text(workspace, source, text, _patched(source, text.content.replace("\r\n", "\n"), file.chunks))
    if target == source:
        return patched
    (moved,) = patched.files([source])
    return patched.delete(source).write(target, moved.data, moved.mode)


def _trimmed(chunk: Chunk) -> Chunk:
    """An empty line at the end is likelier a gap between two files' patches than a line of the file."""
    while chunk.rows[-1:] == [" "]:
        chunk.rows.pop()
    return chunk


def _patched(path: str, content: str, chunks: list[Chunk]) -> str:
    rows, ended = content.removesuffix("\n").split("\n") if content else [], content.endswith("\n") or not content
    result: list[str] = []
    done = 0
    for chunk in map(_trimmed, chunks):
        at, new = _place(path, rows, chunk, done)
        result += [*rows[done:at], *new]
        done = at + len(chunk.side("+"))
        ended = chunk.unended == "-" if chunk.unended else ended
    result += rows[done:]
    return "\n".join(result) + ("\n" if ended and result else "")


def _place(path: str, rows: list[str], chunk: Chunk, start: int) -> tuple[int, list[str]]:
    old, new, first = chunk.side("+"), chunk.side("-"), start
    for header in chunk.below:
        found = [at for at, row in enumerate(rows) if row.strip().startswith(header)]
        if not (found := [at for at in found if at >= first] or found[-1:]):
            raise Refused(f"The line {header!r} after @@ is not in {path}; copy a line of the file, or leave it out.")
        first = found[0]
    if not old:
        return max(start, first + 1 if chunk.below else len(rows) if chunk.at is None else chunk.at), new
    places = {at: shift(new) for at, shift in line_matches(rows, old) if at >= max(start, first)}
    fitting = [at for at, shifted in places.items() if shifted is not None]
    for preferred in (chunk.at, len(rows) - len(old) if chunk.at_end else None, *(fitting[:1] if chunk.below else ())):
        fitting = [preferred] if preferred in fitting else fitting
    fitting = [at for at in fitting if rows[at : at + len(old)] == old] or fitting
    if fitting[1:]:
        where = some([str(at + 1) for at in fitting], 10)
        raise Refused(f"A hunk matches {path} at lines {where}; add unchanged lines around it.")
    if fitting:
        return fitting[0], places[fitting[0]] or []
    made = " It seems to be applied already." if new and any(line_matches(rows, new)) else ""
    hint = nearest("\n".join(rows), "\n".join(old))
    raise Refused(f"A hunk's old lines are not in {path}, or the hunks are out of order.{made}{hint}")
