"""What a failure says by itself: its stack, and the test's source."""

import re
from collections.abc import Sequence
from itertools import islice
from posixpath import basename

from fixgate.core.project_plan import ProjectPlan
from fixgate.core.results import Case, title
from fixgate.core.task import Scope, Suspect, Task
from fixgate.core.text import lines
from fixgate.recipe.ownership import test_groups
from fixgate.toolchains.parsing import language_of, parse
from fixgate.toolchains.syntax import tree
from fixgate.workspace.paths import matcher, parents
from fixgate.workspace.scope import is_protected
from fixgate.workspace.tree import Workspace

_FRAME = re.compile(r"""([\w@+./-]{1,300}\.\w+)(?::|", line )(\d{1,7})(?:(?::|,) in (\w+))?""")
_CODE = (".pyx", ".c", ".h", ".cc", ".cpp", ".rs", ".java", ".kt", ".rb", ".php", ".cs", ".sh")
_ASIDE = ("/doc/", "/docs/", "/example*/", "/bench*/", "/dist/", "*.min.js", "*.d.ts", "*.pyi")


def source_files(workspace: Workspace, scope: Scope) -> list[str]:
    """The code that a fix may change."""
    allowed = workspace.glob(*scope.allow) if scope.allow else workspace.paths
    code = [path for path in allowed if language_of(path) or path.endswith(_CODE)] or allowed
    open_ = [path for path in code if not is_protected(scope, path)]
    aside = matcher(_ASIDE)
    return [path for path in open_ if not aside(path)] or open_


def stack(workspace: Workspace, scope: Scope, failures: Sequence[Case]) -> list[Suspect]:
    """The project's own frames, the innermost first."""
    found: dict[tuple[str, str], Suspect] = {}
    for group, name, line, symbol in ((case.group, *frame) for case in failures for frame in _frames(case.message)):
        # A suite that runs in a sub-folder may give paths from there.
        spelled = name.rpartition("/work/")[2].removeprefix("./")
        paths = [spelled, *(f"{folder}/{spelled}" for folder in parents(group))]
        if (path := next(filter(workspace.__contains__, paths), None)) and not is_protected(scope, path):
            suspect = Suspect(path=path, line=int(line), symbol=symbol or None, why=["stack"])
            found.setdefault((path, symbol or line), suspect)
    return list(found.values())


def reported(workspace: Workspace, task: Task) -> list[Suspect]:
    """The frames and files that the report names. Its paths are another machine's, so their ends are matched."""
    named = _frames(task.text[:100_000].replace("\\", "/"))
    named += [(name, "1", "") for name in task.incident.suspected_files]
    files = source_files(workspace, task.scope) if named else []
    found = []
    for name, line, symbol in named[:200]:
        ends = [path for path in files if f"/{name}".endswith(f"/{re.sub('^(src|lib)/', '', path)}")]
        if path := max(ends, key=len, default=None):
            found.append(Suspect(path=path, line=int(line), symbol=symbol or None, why=["stack"]))
    return found


def failing_lines(case: Case, path: str) -> list[int]:
    """Those of that file which the failure's stack names."""
    return [int(line) for name, line, _ in _frames(case.message) if basename(name) == basename(path)]


def _frames(text: str) -> list[tuple[str, str, str]]:
    frames = _FRAME.findall(text)
    languages = filter(None, (language_of(name) for name, *_ in frames))
    return frames[::-1] if any(language.innermost_frame_last for language in languages) else frames


def test_source(workspace: Workspace, plan: ProjectPlan, case: Case) -> tuple[str, range] | None:
    """The file and the lines of a test, with its parameters."""
    if case.stands_for_group:
        return None
    paths = [case.group] if case.group in workspace else []
    named = [] if paths else workspace.glob("*_test.*")[:500]
    paths += [path for path in named if test_groups(plan, workspace, [path]) == [case.group]]
    return next(((path, span) for path in paths if (span := _span(workspace, path, case))), None)


def _span(workspace: Workspace, path: str, case: Case) -> range | None:
    """Of several tests with that name, the one in which it failed, or else the first in its class."""
    content, word = workspace.content(path), rf"{re.escape(title(case.id))}(?!\w)"
    definitions = [re.compile(rf"\b(def|func) {word}"), re.compile(rf"\(\s*[\"'`]{word}[\"'`]")]
    if failed := failing_lines(case, path):
        spans = (_span_at(path, content, found) for each in definitions for found in islice(each.finditer(content), 50))
        if span := next((span for span in spans if any(line in span for line in failed)), None):
            return span
    owner = "".join(re.findall(r"::(\w+)::\w+$", case.id.partition("[")[0]))
    start = max(content.find(f"class {owner}"), 0) if owner else 0
    matches = (each.search(content, start) for each in (*definitions, re.compile(rf"(?<!\w){word}")))
    return next((_span_at(path, content, found) for found in matches if found), None)


def _span_at(path: str, content: str, found: re.Match[str]) -> range:
    at, code = content.count("\n", 0, found.start()) + 1, parse(path, content)
    kinds = (*tree.FUNCTIONS, *tree.CALLS)
    for node in [node for node in (code.on([at]) if code else ()) if node.type in kinds and tree.line(node) == at][:1]:
        outer = tree.decorated(node)
        return range(tree.line(outer), tree.last_line(outer) + 1)
    return range(at, min(at + 25, len(lines(content)) + 1))
