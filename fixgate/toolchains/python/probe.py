"""A probe's script in Python."""

import ast
import posixpath
import re

from fixgate.core.data import items
from fixgate.core.errors import Refused
from fixgate.core.probe import Script
from fixgate.core.project_plan import ProjectPlan
from fixgate.core.python_source import parse_module
from fixgate.sandbox.project import ProjectSandbox
from fixgate.sandbox.protocol import ExecResult
from fixgate.toolchains.python.pytest_settings import pytest_settings
from fixgate.toolchains.scripts import Scripts, Subject, in_folder, line_of
from fixgate.toolchains.syntax.tree import identifiers
from fixgate.workspace.paths import parents
from fixgate.workspace.tree import Workspace

_RUN = 'PYTHONPATH="${PYTHONPATH:+$PYTHONPATH:}$2" exec "$(command -v python || echo python3)" -u "$1"'
_FRAME = re.compile(r'^(?: *File "(.+?)", line (\d+)(?:, in (.+))?|(\S+\.py):(\d+): in (.+))$', re.M)
_MISTAKE = re.compile(
    r"^.*(?:No module named|cannot import name|fixture '\w+' not found"
    r"|\b(?:Indentation|Tab)Error:|ImproperlyConfigured|AppRegistryNotReady).*",
    re.M,
)
_UNKNOWN_NAME = re.compile(r"^.*(?:unexpected keyword argument|\bname(?= '\w+' is not defined)) '(\w+)'.*", re.M)
_FAILS = re.compile(r"assert (?:False|0)(?:,|$)|raise (?!SystemExit)|(?:raise )?[\w.]*[eE]xit\((?:[1-9]|'[^']*')\)$")


class PythonScripts(Scripts):
    def guide(self, subject: Subject) -> str:
        words = f"A script is a Python program. It is run in `{subject.plan.root}`, and imports the project as usual."
        if subject.plan.runner != "pytest" or not subject.test_file:
            return words
        return (
            f"{words} Only if you need the suite's fixtures or database, write `def test_...` functions instead: "
            f"pytest then runs the file beside {subject.test_file}, and shows only what fails."
        )

    def path(self, subject: Subject, text: str) -> str:
        if not self.needs_runner(text):
            return subject.at_root("fixgate_probe.py")
        if subject.plan.runner != "pytest":
            raise Refused("Nothing would call the script's tests; write it as a program that calls them itself.")
        beside = subject.test_file or subject.at_root("test.py")
        return posixpath.join(posixpath.dirname(beside), "test_fixgate_probe.py")

    def needs_runner(self, text: str) -> bool:
        tests = re.findall(r"^(?:async )?def (test\w*)|^class (Test\w*|\w+(?=\(.*TestCase))", text, re.M)
        names = {function or holder for function, holder in tests}
        is_called = names <= {node.id for node in ast.walk(_parsed(text)) if isinstance(node, ast.Name)}
        # Under a guard, `pytest.main` is not run when pytest loads the file, and its result is often thrown away.
        return (
            bool(names)
            and not is_called
            and not re.search(r"(?m)unittest\.main\(|^\S*pytest\.main\(|globals\(\)", text)
        )

    def run(self, sandbox: ProjectSandbox, script: Script) -> ExecResult:
        roots = ":".join(f"{sandbox.work}/{folder}" for folder in _import_roots(sandbox.workspace, sandbox.plan))
        return sandbox.shell(in_folder(sandbox.plan.root, _RUN), [f"{sandbox.work}/{script.path}", roots])

    def ignores_project(self, workspace: Workspace, script: Script) -> bool:
        modules = {part for path in workspace.glob("*.py") for part in path.removesuffix(".py").split("/")}
        uses = self.needs_runner(script.text) or {*modules, "subprocess"} & identifiers(script.text)
        return not uses or _always_fails(script.text)

    def mistake(self, script: Script, output: str) -> str | None:
        own = (found[0] for found in _UNKNOWN_NAME.finditer(output) if found[1] in identifiers(script.text))
        return next(own, None) or next(iter(_MISTAKE.findall(output)), None)

    def crash(self, script: Script, output: str) -> tuple[str, str] | None:
        last = output.rpartition("Traceback (most recent call last):")[2]
        if not (frames := list(_FRAME.finditer(last))):
            return None
        error = re.search(r"^(?:E +)?(\w.*)", last[frames[-1].end() :], re.M)
        path, number, _ = frames[-1].groups()[:3] if frames[-1][1] else frames[-1].groups()[3:]
        raised = path.endswith(posixpath.basename(script.path)) and re.search(r"\braise\b", line_of(script, number))
        if not error or raised or re.match(r"AssertionError|assert |[\w.]*\bFailed:", error[1]):
            return None
        # A project that cannot even be imported has been started in the wrong way.
        return error[1], "\n".join(frame[0] for frame in frames if not frame[0].endswith("<module>"))


def _parsed(text: str) -> ast.Module:
    """Empty if it cannot be read here. The sandbox's Python may be newer."""
    try:
        return parse_module(text)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        return ast.Module([], [])


def _always_fails(text: str) -> bool:
    """It ends in a plain failure, or its `main` does, and nothing can leave before that."""
    module = _parsed(text)
    mains = [each.body for each in module.body if isinstance(each, ast.FunctionDef) and each.name == "main"]
    for body in filter(None, [module.body, *mains]):
        *before, last = map(ast.unparse, body)
        leaves = r"[eE]xit\b" if body is module.body else r"[eE]xit\b|\breturn\b"
        if _FAILS.match(last) and not re.search(leaves, "\n".join(before)):
            return True
    return False


def _import_roots(workspace: Workspace, plan: ProjectPlan) -> list[str]:
    """Where the suite finds a project that is not installed."""
    suites = [plan.folder, *(suite.folder for suite in plan.more)]
    stated = [
        f"{folder}/{path}"
        for folder in suites
        for entry in items(pytest_settings(workspace.within(folder)), "pythonpath")
        for path in str(entry).split()
    ]
    usual = [f"{plan.root}/{name}" for name in ("src", "lib")]
    packages = {posixpath.dirname(path) for path in workspace.glob("__init__.py")}
    tops = [posixpath.dirname(each) or "." for each in sorted(packages) if not packages & {*parents(each)}]
    own = [top for top in tops if plan.root == "." or top.startswith(f"{plan.root}/")]
    folders = map(posixpath.normpath, [plan.root, *suites, *stated, *usual, *(top for top in own if "test" not in top)])
    return [folder for folder in dict.fromkeys(folders) if folder == plan.root or folder not in packages]
