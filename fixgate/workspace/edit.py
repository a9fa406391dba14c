"""Editing text so that every byte outside the edit stays as it was."""

import difflib
import os
import re
from collections.abc import Sequence

from fixgate.core.errors import Refused
from fixgate.core.text import Text, clip, lines, some
from fixgate.workspace.baseline import LINK
from fixgate.workspace.tree import Workspace


def open_text(workspace: Workspace, path: str) -> Text:
    if text := workspace.text(path):
        return text
    entry = workspace.entry(path)
    if entry and entry.mode == LINK:
        raise Refused(f"{path} is a link to {os.fsdecode(workspace.read(path) or b'')!r}; use the file that it names.")
    if entry:
        raise Refused(f"{path} has binary content; only text files can be read or changed.")
    if path == "." or any(other.startswith(f"{path}/") for other in workspace.paths):
        raise Refused(f"{path} is a folder; name a file.")
    alike = [other for other in workspace.paths if os.path.basename(other) == os.path.basename(path)]
    alike = alike or difflib.get_close_matches(path, workspace.paths[:5000], 3)
    raise Refused(f"There is no file {path}." + (f" Did you mean {some(alike, 3)}?" if alike else ""))


def numbered(rows: Sequence[str], first: int) -> str:
    return "\n".join(f"{number}|{row.rstrip(chr(13) + chr(10))}" for number, row in enumerate(rows, first))


def replace_text(workspace: Workspace, path: str, old: str, new: str) -> Workspace:
    """Replace the one place where `old` stands, or change nothing."""
    text = open_text(workspace, path)
    old, new = _plain(old), _plain(new)
    if not old:
        raise Refused("`old` is empty; give the text to replace, or use write_file for a whole file.")
    if old == new:
        raise Refused("`old` and `new` are the same, so nothing would change.")
    content = _plain(text.content)
    old, new = _located(path, content, old, new)
    return _store(workspace, path, text, content.replace(old, new, 1))


def write_text(workspace: Workspace, path: str, content: str) -> Workspace:
    """Write a whole file. One that exists keeps its encoding, its line endings and a missing final newline."""
    if path not in workspace:
        return workspace.write(path, _encoded(path, Text(""), content))
    text = open_text(workspace, path)
    content = _plain(content).removeprefix("\ufeff")
    if text.content and not text.content.endswith("\n"):
        content = content.removesuffix("\n")
    return _store(workspace, path, text, content)


def _plain(content: str) -> str:
    return content.replace("\r\n", "\n")


def _store(workspace: Workspace, path: str, text: Text, content: str) -> Workspace:
    return workspace.write(path, _encoded(path, text, _with_endings(text.content, content)))


def _encoded(path: str, text: Text, content: str) -> bytes:
    try:
        return text.encode(content)
    except UnicodeEncodeError as error:
        character = ascii(content[error.start])
        raise Refused(f"{path} is encoded as {text.encoding}, which cannot hold {character}; escape it.") from None


def _with_endings(original: str, content: str) -> str:
    """Give each kept line its own ending back, and each new line that of the line whose place it takes."""
    if "\r\n" not in original:
        return content
    if original.count("\r\n") == original.count("\n"):
        return content.replace("\n", "\r\n")
    before, after = lines(original), lines(content)
    result: list[str] = []
    for tag, i, j, k, m in difflib.SequenceMatcher(None, lines(_plain(original)), after).get_opcodes():
        for offset, row in enumerate(after[k:m]):
            model = before[max(0, i - 1) if tag == "insert" else min(i + offset, j - 1)]
            result.append(row.replace("\n", "\r\n") if model.endswith("\r\n") else row)
    return "".join(result)


def _located(path: str, content: str, old: str, new: str) -> tuple[str, str]:
    """`old` and `new` as they must be spelled to match the file exactly once."""
    places = [match.start() for match in re.finditer(f"(?={re.escape(old)})", content)]
    if len(places) > 1:
        rows = [str(content.count("\n", 0, place) + 1) for place in places[:20]]
        raise Refused(f"`old` matches {len(places)} places in {path}, at lines {some(rows, 10)}; add lines around it.")
    if places:
        return old, new
    if new.strip() and new in content:
        line = content.count("\n", 0, content.index(new)) + 1
        raise Refused(f"`old` is not in {path}, but `new` is, at line {line}: this edit seems to be made already.")
    raise Refused(f"`old` is not in {path}. Copy it exactly, without line numbers.{_nearest(content, old)}")


def _nearest(content: str, old: str) -> str:
    rows, wanted = lines(content), [row.strip() for row in lines(old.strip("\n"))]
    anchor = max(wanted, key=len, default="")
    stripped = [row.strip()[:400] for row in rows]
    close = difflib.get_close_matches(anchor[:400], set(stripped), 3, 0.4)
    starts = [max(0, at - wanted.index(anchor)) for at, row in enumerate(stripped) if row in close][:50]
    if not starts:
        return ""

    def likeness(start: int) -> float:
        pairs = zip(stripped[start:], wanted[:40], strict=False)
        return sum(difflib.SequenceMatcher(None, row, want[:400]).ratio() for row, want in pairs)

    start = max(starts, key=likeness)
    return " The nearest text is:\n" + clip(numbered(rows[start : start + len(wanted) + 1], start + 1), 3000)
