"""A fix as one listing: each changed function whole, with the removed and the added lines marked."""

import re
from collections.abc import Iterator, Sequence
from itertools import groupby

from fixgate.baseline.suspects.units import Unit
from fixgate.core.text import clip, fenced, fitting, lines
from fixgate.workspace.hunks import CONTEXT, Edit, hunks
from fixgate.workspace.tree import Workspace

FUNCTION_CHARS, TOTAL_CHARS, LEAST_CHARS = 12_000, 20_000, 300
CHANGED_LINE_CHARS, OTHER_LINE_CHARS = 2000, 300


def changed_code(workspace: Workspace, changed: Sequence[Unit]) -> str:
    """What does not fit is cut from the longest passages, as the line that matters is often a short change."""
    moves = _moves(workspace)
    paths = sorted(workspace.changes.keys() - {*moves, *moves.values()})
    whole = fitting((unit for unit in changed if unit.path in paths), FUNCTION_CHARS, lambda unit: len(unit.text))
    passages = _passages(workspace, paths, whole)
    if sum(len(each) for own in passages.values() for each in own) > TOTAL_CHARS:
        passages = _passages(workspace, paths, [])
    most = _longest([len(each) for own in passages.values() for each in own])
    blocks = [f"{old} is moved to {new}, unchanged" for old, new in moves.items()]
    for path, own in passages.items():
        listing = fenced("\n".join(clip(each, most) for each in own)) if own else "No line of text differs."
        blocks.append(f"{path}{'' if path in workspace else ' is deleted'}\n{listing}")
    return clip("\n".join(blocks), 2 * TOTAL_CHARS)


def _moves(workspace: Workspace) -> dict[str, str]:
    before = workspace.original
    gone = {before.entry(path): path for path in workspace.changes if path not in workspace}
    return {gone[entry]: path for path, entry in workspace.changes.items() if path not in before and entry in gone}


def _longest(sizes: list[int]) -> int:
    """The most that one passage may take, for all to fit."""
    room = TOTAL_CHARS
    for done, size in enumerate(sorted(sizes)):
        if size > (share := room // (len(sizes) - done)):
            return max(share, LEAST_CHARS)
        room -= size
    return TOTAL_CHARS


def _passages(workspace: Workspace, paths: list[str], whole: list[Unit]) -> dict[str, list[str]]:
    found, passages = hunks(workspace), {}
    for path in paths:
        edits = [edit for hunk in found if hunk.path == path for edit in hunk.edits]
        passages[path] = [*_marked(workspace, path, edits, [unit for unit in whole if unit.path == path])]
    return passages


def _marked(workspace: Workspace, path: str, edits: list[Edit], whole: list[Unit]) -> Iterator[str]:
    """Each run of neighbouring lines."""
    old, new = _rows(workspace.original, path), _rows(workspace, path)
    added, removed = {line for edit in edits for line in edit.added}, {edit.added.start: edit.removed for edit in edits}
    shown = {line for unit in whole if edits for line in range(_with_comment(new, unit.start), unit.end + 1)}
    shown |= {line for edit in edits for line in range(edit.added.start - CONTEXT, edit.added.stop + CONTEXT)}

    def rows(line: int) -> Iterator[str]:
        yield from (f"-|{clip(old[each - 1], CHANGED_LINE_CHARS)}" for each in removed.get(line, ()))
        if line in added:
            yield f"+{line}|{clip(new[line - 1], CHANGED_LINE_CHARS)}"
        elif 1 <= line <= len(new):
            yield f"{line}|{clip(new[line - 1], OTHER_LINE_CHARS)}"

    for _, run in groupby(enumerate(sorted(shown)), lambda pair: pair[1] - pair[0]):
        yield "\n".join(row for _, line in run for row in rows(line))


def _rows(side: Workspace, path: str) -> list[str]:
    return [row.rstrip("\r\n") for row in lines(text.content)] if (text := side.text(path)) else []


def _with_comment(rows: list[str], start: int) -> int:
    """Go and TypeScript document a function above it."""
    while start > 1 and re.match(r"\s*(//|/?\*|#|@)", rows[start - 2]):
        start -= 1
    return start
