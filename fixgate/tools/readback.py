"""Bringing what a command changed in the sandbox back to the host. Nothing found there is trusted."""

import stat

from fixgate.core.errors import Refused
from fixgate.core.text import some
from fixgate.sandbox.bench import Bench
from fixgate.sandbox.protocol import Stat
from fixgate.tools.base import Turn
from fixgate.workspace.baseline import EXECUTABLE, FILE
from fixgate.workspace.capture import LITTER
from fixgate.workspace.patch import ignored
from fixgate.workspace.paths import matcher
from fixgate.workspace.scope import check_path
from fixgate.workspace.tree import Workspace

MAX_FILES = 200
MAX_FILE_BYTES = 32 * 2**20


def read_back(turn: Turn, bench: Bench) -> list[str]:
    """Adopt the changes that the scope allows, undo the others, and say which were which."""
    changed = _worth_reading(turn, bench.look())
    before = turn.workspace
    refusals: dict[str, str] = {}
    for path, facts in changed.items():
        try:
            if len(changed) > MAX_FILES:
                raise Refused(f"A command may change at most {MAX_FILES} files.")
            if (after := _with_change(turn, bench, path, facts)).entry(path) != turn.workspace.entry(path):
                turn.adopt(after)
        except Refused as error:
            refusals[path] = str(error)
    bench.hold(turn.workspace, discard=list(refusals))
    kept = turn.workspace.differences(before)
    notes = [f"Kept its changes to {some(kept, 20)}."] if kept else []
    if refusals:
        notes.append(
            f"Undid its changes to {some(list(refusals))}: {' '.join(list(dict.fromkeys(refusals.values()))[:3])}"
        )
    return notes


def _worth_reading(turn: Turn, changed: dict[str, Stat | None]) -> dict[str, Stat | None]:
    output = matcher([*LITTER, *turn.task.plan.outputs])
    new = [path for path, facts in changed.items() if facts and path not in turn.workspace and not output(path)]
    wanted = set(new) - ignored(turn.workspace, new)
    return {path: changed[path] for path in sorted(changed) if path in turn.workspace or path in wanted}


def _with_change(turn: Turn, bench: Bench, path: str, facts: Stat | None) -> Workspace:
    if facts is None:
        return turn.workspace.delete(path)
    if path not in turn.workspace:
        check_path(turn.task.scope, path)
    data = bench.sandbox.read(f"./{path}", MAX_FILE_BYTES + 1) if stat.S_ISREG(facts.mode) else None
    if data is None or len(data) > MAX_FILE_BYTES:
        raise Refused(f"{path} is a link, a special file or too large; a fix holds plain text files only.")
    return turn.workspace.write(path, data, EXECUTABLE if facts.mode & stat.S_IXUSR else FILE)
