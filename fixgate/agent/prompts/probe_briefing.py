"""What a prober would otherwise fetch. None of it is the fixer's words, which could talk it into the same mistake."""

import re
from collections.abc import Iterable, Iterator

from fixgate.agent.prompts.briefing import distinctive
from fixgate.agent.prompts.changed_code import changed_code
from fixgate.agent.prompts.failing_tests import TEST_CHARS, failing_tests
from fixgate.baseline.suspects.clues import source_files
from fixgate.baseline.suspects.units import Unit, changed_units, units
from fixgate.core.probe import Probe
from fixgate.core.task import Task
from fixgate.core.text import clip, fitting, some
from fixgate.store.probing import probe_of
from fixgate.store.thread import DECISION, Thread
from fixgate.tools.excerpts import code_excerpt, excerpt, joined
from fixgate.verify.probing.account import held_rows
from fixgate.workspace.tree import Workspace
from fixgate.workspace.views import as_candidate

CALLER_CHARS, README_CHARS, MENTION_CHARS = 1500, 2000, 800
WHOLE_CALLER_LINES, AROUND, MENTION_LINES, NAMED_CALLERS = 20, 4, 10, 8
_DOCUMENTS = ("*.md", "*.mdx", "*.rst", "README*", "!CHANGE*", "!HISTORY*", "!NEWS*", "!TASK.md")


def probe_briefing(thread: Thread, workspace: Workspace) -> str:
    task, digest = thread.task, as_candidate(thread.task, workspace).digest
    changed = changed_units(workspace)
    callers = _callers(task, workspace, changed)
    listed = judgement.verdict.listed if (judgement := thread.judgement(digest)) else task.policy.listed
    wishes = [each.feedback for each in thread.all(DECISION) if each.decision == "revise"]
    sections = {
        "The test": failing_tests(task, workspace, distinctive(task.failures)[:2]),
        "What the reviewer has asked for since, which is intended": clip("\n".join(wishes), 3000),
        "The fix, in its functions: `-` marks a removed line and `+` an added one": changed_code(workspace, changed),
        "Its callers": _shown_callers(callers),
        "Its documentation": _documentation(workspace, changed, callers),
        f"Other tests that {'still fail' if judgement else 'failed without the fix'}, for this bug or another": some(
            [each.id for each in listed if each.why in ("not_selected", "unfixed")], 30
        ),
        "Already run on this fix, so look elsewhere": "\n".join(_earlier(probe_of(thread, digest))),
    }
    return "".join(f"\n# {title}\n{body}\n" for title, body in sections.items() if body)


def _names(found: Iterable[Unit]) -> list[str]:
    """A special method is used by the name of its class."""
    special = r"\.(__\w+__|constructor)$"
    names = (re.sub(special, "", unit.symbol).rpartition(".")[2] for unit in found)
    return list(dict.fromkeys(filter(str.isidentifier, names)))


def _callers(task: Task, workspace: Workspace, changed: list[Unit]) -> list[tuple[Unit, str]]:
    """Those in the changed classes first, and next those in the changed files."""
    if not (names := _names(changed)):
        return []
    use, known = re.compile(rf"\b({'|'.join(names)})\b"), {(unit.path, unit.start) for unit in changed}
    paths = sorted(source_files(workspace, task.scope), key=lambda path: path not in workspace.changes)
    using = [path for path in paths if use.search(workspace.content(path))][:20]
    found = [unit for path in using for unit in units(path, workspace.content(path)) if unit.is_function]
    owners = {(unit.path, unit.owner) for unit in changed}
    found.sort(key=lambda unit: (unit.path, unit.owner) not in owners)
    return [
        (unit, _around(workspace, unit, unit.start + unit.text.count("\n", 0, at.start())))
        for unit in found
        if (unit.path, unit.start) not in known and (at := use.search(unit.text))
    ]


def _shown_callers(callers: list[tuple[Unit, str]]) -> str:
    shown = fitting((block for _, block in callers), CALLER_CHARS, len)
    others = list(dict.fromkeys(unit.symbol for unit, block in callers if block not in shown))
    return joined(shown) + (f"\nAlso: {some(others, NAMED_CALLERS)}" if others else "")


def _around(workspace: Workspace, unit: Unit, line: int) -> str:
    if unit.end - unit.start < WHOLE_CALLER_LINES:
        return code_excerpt(workspace, unit.path, range(unit.start, unit.end + 1), CALLER_CHARS)
    span = range(max(unit.start, line - AROUND), min(unit.end, line + AROUND) + 1)
    return f"In {unit.symbol}, {excerpt(workspace, unit.path, span, TEST_CHARS)}"


def _documentation(workspace: Workspace, changed: list[Unit], callers: list[tuple[Unit, str]]) -> str:
    """A short README whole, and where other documents name the changed code or the public code that calls it."""
    paths = sorted(workspace.glob(*_DOCUMENTS), key=len)[:200]
    readme = [path for path in paths if path.startswith("README")][:1]
    whole = fitting((excerpt(workspace, path, range(1, 10**6), 10**6) for path in readme), README_CHARS, len)
    others = [path for path in paths if not (whole and path in readme)]
    names = _names([*changed, *(unit for unit, _ in callers)])[:12]
    return "\n".join(whole + fitting(_mentions(workspace, others, names), MENTION_CHARS, len))


def _mentions(workspace: Workspace, paths: list[str], names: list[str]) -> Iterator[str]:
    documents = {path: workspace.content(path) for path in paths}
    seen: set[tuple[str, int]] = set()
    for name in names:
        mention = re.compile(rf"[`.]{name}\b|\b{name}\(")
        for path, content in documents.items():
            for line in [content.count("\n", 0, at.start()) + 1 for at in mention.finditer(content)][:2]:
                if (path, line) not in seen:
                    span = range(max(1, line - 2), line + MENTION_LINES)
                    seen |= {(path, each) for each in span}
                    yield excerpt(workspace, path, span, MENTION_CHARS - 150)


def _earlier(probe: Probe) -> Iterator[str]:
    yield from (f"- {each.status.capitalize()}: {each.message}" for each in probe.findings)
    yield from (f"- {row}" for row in held_rows(probe))
