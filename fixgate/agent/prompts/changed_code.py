"""A fix as one listing: each changed function whole, with the removed and the added lines marked."""

import re
from collections.abc import Iterator, Sequence

from fixgate.baseline.suspects.units import Unit
from fixgate.core.text import clip, fenced, lines
from fixgate.workspace.hunks import CONTEXT, Edit, hunks
from fixgate.workspace.tree import Workspace

FUNCTION_CHARS, FILE_CHARS, TOTAL_CHARS = 12_000, 20_000, 24_000


def changed_code(workspace: Workspace, changed: Sequence[Unit]) -> str:
    """Functions that do not fit are shown only around their changes."""
    whole, room = list[Unit](), FUNCTION_CHARS
    for unit in changed:
        if len(unit.text) <= room:
            whole.append(unit)
            room -= len(unit.text)
    found, blocks = hunks(workspace), list[str]()
    for path in sorted(workspace.changes):
        edits = [edit for hunk in found if hunk.path == path for edit in hunk.edits]
        rows = _marked(workspace, path, edits, [unit for unit in whole if unit.path == path])
        listing = fenced(clip("\n".join(rows), FILE_CHARS)) if edits else "No line of text differs."
        blocks.append(f"{path}{'' if path in workspace else ' is deleted'}\n{listing}")
    return clip("\n".join(blocks), TOTAL_CHARS)


def _marked(workspace: Workspace, path: str, edits: list[Edit], whole: list[Unit]) -> Iterator[str]:
    old, new = _rows(workspace.original, path), _rows(workspace, path)
    added, removed = {line for edit in edits for line in edit.added}, {edit.added.start: edit.removed for edit in edits}
    shown = {line for unit in whole for line in range(_with_comment(new, unit.start), unit.end + 1)}
    shown |= {line for edit in edits for line in range(edit.added.start - CONTEXT, edit.added.stop + CONTEXT)}
    for line in sorted(shown):
        yield from (f"-|{old[each - 1]}" for each in removed.get(line, ()))
        if 1 <= line <= len(new):
            yield f"{'+' if line in added else ''}{line}|{new[line - 1]}"


def _rows(side: Workspace, path: str) -> list[str]:
    return [row.rstrip("\r\n") for row in lines(text.content)] if (text := side.text(path)) else []


def _with_comment(rows: list[str], start: int) -> int:
    """Go and TypeScript document a function above it."""
    while start > 1 and re.match(r"\s*(//|/?\*|#|@)", rows[start - 2]):
        start -= 1
    return start
