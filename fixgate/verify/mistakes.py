"""Telling a test that shows the reported bug from one that is only wrong."""

import posixpath
import re

from fixgate.core.results import Case
from fixgate.core.task import Task
from fixgate.core.text import some
from fixgate.verify.suspects.clues import source_files, stack
from fixgate.verify.suspects.units import identifiers
from fixgate.workspace.tree import Workspace

_SLIP = re.compile(
    r"\b(?:(?:Name|Import|ModuleNotFound|Attribute|Type|Syntax|Indentation|UnboundLocal|FileNotFound|Reference)Error"
    r"(?: \[\w+\])?: .*|fixture '\w+' not found|Cannot find (?:module|package) .*|ENOENT: .*)"
)
_MISSING = re.compile(r"""(?:import name|no attribute|keyword argument|export named) ['"](\w+)""")
# As the last line of a stack trace has it. Within a sentence, an error's name may be what should happen.
_REPORTED = re.compile(r"^\W*(?:E +|Uncaught )?(?:\w+\.)*([A-Z]\w*(?:Error|Exception)|panic)(?::|$)", re.M)
_TRACEBACK = re.compile(r'^([ \t>]*)  File ".*\n(?:\1  .*\n)*\1(?:\w+\.)*([A-Z]\w*)(?::|$)', re.M)
_RAISED = re.compile(r"^(?:E +(?:\w+\.)*([A-Z]\w*)(?::|$)|\s*([A-Z]\w*Error|panic)(?: \[\w+\])?:)", re.M)
_ASSERTED = re.compile(r"AssertionError|^E +(assert|Failed:) |\bexpect\(", re.M)
_ALWAYS_FAILS = re.compile(r"^E +assert (False|0)$(?!\nE +\+)", re.M)
_READS_SOURCE = re.compile(r"\binspect\.getsource|\.__code__\b")


def own_mistake(task: Task, workspace: Workspace, case: Case) -> str | None:
    """An error that arises in the test itself, never reaches the project's code, and is not what was reported."""
    if stack(workspace, task.scope, [case]):
        return None
    slip = "" if re.search(r"\bAssertionError\b", case.message) else "".join(_SLIP.findall(case.message)[-1:])
    # A missing name is the bug if the report is about that very name.
    about = {*_MISSING.findall(slip)} & identifiers(task.text)
    if slip and (slip.partition(": ")[2][:60] or slip) in task.text:
        return None
    if (slip or case.kind == "load") and not about:
        return f"{case.id} fails from a mistake of its own{f' ({slip[:200]})' if slip else ', as it cannot be loaded'}"
    return None


def reported_errors(text: str) -> list[str]:
    """The exceptions that a report's stack traces end in."""
    text = text[:100_000]
    return sorted({*_REPORTED.findall(text), *(name for _, name in _TRACEBACK.findall(text))} - {"AssertionError"})


def unrelated(task: Task) -> str | None:
    """Says so if the report has a stack trace, and the failing tests show nothing of it."""
    errors = reported_errors(task.text)
    if task.repro or not errors or any(name in case.message for name in errors for case in task.failures):
        return None
    return f"The report ends in {some(errors)} and no target fails that way, so the targets may be another bug."


def other_reason(task: Task, workspace: Workspace, path: str, case: Case) -> str | None:
    """Further doubts about a test that a model wrote. It can be asked to leave no room for them."""
    content, said = workspace.content(path), case.message
    if _READS_SOURCE.search(content):
        return "it looks at the source's text, and must test behaviour"
    if not _uses_the_project(task, workspace, content) or (_ALWAYS_FAILS.search(said) and "except" not in content):
        return "it fails whatever the project's code does"
    raised = ["".join(names) for names in _RAISED.findall(said)]
    explained = _ASSERTED.search(said) or {*_MISSING.findall(said)} & identifiers(task.text)
    if raised and not explained and not stack(workspace, task.scope, [case]):
        return f"{raised[0]} arises in {case.id} itself, not in the project's code; assert what you expect"
    if (errors := reported_errors(task.text)) and not any(name in said for name in errors):
        return f"the report ends in {some(errors)}, and {case.id} fails in another way; let that error be seen"
    return None


def _uses_the_project(task: Task, workspace: Workspace, content: str) -> bool:
    if task.plan.toolchain != "python":
        return True  # A Go test shares its package's names, and a script may start any program.
    files = source_files(workspace, task.scope)
    modules = {part for path in files for part in posixpath.splitext(path)[0].split("/")}
    takes_fixtures = re.search(r"def test\w*\((?!\)|self\))|\bsubprocess\b|^from \.|^from tests?\b", content, re.M)
    return bool(takes_fixtures or modules & identifiers(content))
